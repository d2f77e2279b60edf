//! Finding the field of a key that grows for ever, and so keeps a search from ending.
//!
//! The last few inputs of a long history are given again and again. If the view then stays as it is while a field of
//! the key never repeats a value, that field is a counter or a queue.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use itertools::Itertools;
use serde_json::{Value, json};

use super::Host;
use crate::difference::fields;
use crate::state::ServerState;

/// How many of the longest histories are tried.
const HISTORIES: usize = 40;
/// The most inputs that are repeated together.
const MAX_CYCLE: usize = 3;
/// More often than any log of a search has entries.
const ROUNDS: usize = 24;

impl Host {
    pub fn growth(&self) -> Option<String> {
        let longest = {
            let states = &self.memory.lock().steps.states;
            let all = (0..states.len() as u32).map(|id| states[id].clone());
            all.k_smallest_by_key(HISTORIES, |state| Reverse(state.history.len()))
        };
        let mut cycles = longest.cartesian_product(1..=MAX_CYCLE);
        cycles.find_map(|(state, length)| self.pumped(&state, length))
    }

    fn pumped(&self, start: &ServerState, length: usize) -> Option<String> {
        let cycle = &start.history[start.history.len().checked_sub(length)?..];
        let mut state = start.clone();
        let mut keys = vec![json!(state.observed.key)];
        for _ in 0..ROUNDS {
            for input in cycle {
                state = self.step(&state, input).ok()?.next;
            }
            keys.push(json!(state.observed.key));
            if state.observed.shown != start.observed.shown || !keys.iter().all_unique() {
                return None;
            }
        }
        let changed = |pair: &[Value]| -> BTreeSet<String> {
            let fields = fields("key", &pair[0], &pair[1]).into_iter();
            fields.map(|(path, _)| format!("`{path}`")).collect()
        };
        let always = keys
            .windows(2)
            .map(changed)
            .reduce(|all, next| &all & &next)?;
        Some(format!(
            "No search of this adapter can end, since {} keeps growing when {} is given {} again and again. Leave that \
             out of the key if nothing reads it, or else answer with a `bound` when it passes a limit.",
            Some(always.iter().join(" and "))
                .filter(|named| !named.is_empty())
                .as_deref()
                .unwrap_or("its key"),
            self.name(start.observed.id),
            json!(cycle)
        ))
    }
}
