//! The audit of symmetry for the invariant, which reads all actors at once.

use hashbrown::HashMap;
use raftcheck_system::{MAX_ACTORS, System, Value};
use rayon::prelude::*;

use super::since;
use crate::Control;
use crate::store::{Id, Pool, Question, Store};

#[derive(Default)]
pub struct Audit {
    /// How many of these questions have been audited. The set of those that held keeps its own count.
    broken: Id,
}

impl Audit {
    /// Asks each new question under all its renamings.
    pub fn ignores_names<S: System>(&mut self, store: &Store<'_, S>, control: &Control) -> bool {
        // A few neighbouring trunks may take nearly all of the time.
        let trunks = (0..store.held.trunks()).into_par_iter().with_max_len(8);
        let held = trunks.flat_map_iter(|trunk| store.held.take_new(trunk)).map(|new| (new, true));
        let broken = since(&mut self.broken, store.broken.len())
            .into_par_iter()
            .map(|place| (store.broken.entry(place).0, false));
        let renamer = || Renamer { store, swapped: Default::default() };
        let agrees = |renamer: &mut Renamer<'_, S>, (asked, holds)| {
            renamer.all(asked, &mut |twin| *twin == asked || store.judge_invariant(twin) == holds)
        };
        let pending = broken.chain(held).filter(|_| control.stopped().is_none());
        pending.map_init(renamer, agrees).all(|agrees| agrees)
    }
}

/// Two actors of one class.
type Pair = (usize, usize);

/// For each actor, the first with which it can swap names and leave a question as it is.
type Twins = [usize; MAX_ACTORS];

struct Renamer<'a, S: System> {
    store: &'a Store<'a, S>,
    /// Of monitors, and of facts.
    swapped: [HashMap<(Id, u8, u8), Id>; 2],
}

impl<S: System> Renamer<'_, S> {
    /// Whether every renaming of the `question` passes the `test`.
    fn all(&mut self, question: Question, test: &mut impl FnMut(&Question) -> bool) -> bool {
        let mut twins: Twins = std::array::from_fn(|actor| actor);
        for class in &self.store.rules.group.classes {
            for (place, &actor) in class.iter().enumerate() {
                let is_twin = |&other: &usize| self.swap(&question, (other, actor)) == question;
                twins[actor] = class[..place].iter().copied().find(is_twin).unwrap_or(actor);
            }
        }
        self.seat(&question, twins, (&[], &self.store.rules.group.classes), test)
    }

    /// Gives the first of the `seats` to each actor in them, but to only one among twins, and so on through
    /// them and the `classes` that are left.
    fn seat(
        &mut self,
        question: &Question,
        twins: Twins,
        (seats, classes): (&[usize], &[Vec<usize>]),
        test: &mut impl FnMut(&Question) -> bool,
    ) -> bool {
        match (seats, classes) {
            ([] | [_], []) => test(question),
            ([] | [_], [class, rest @ ..]) => self.seat(question, twins, (class, rest), test),
            ([seat, rest @ ..], _) => seats.iter().enumerate().all(|(place, &actor)| {
                seats[..place].iter().any(|&tried| twins[tried] == twins[actor]) || {
                    let (question, mut twins) = (self.swap(question, (*seat, actor)), twins);
                    twins.swap(*seat, actor);
                    self.seat(&question, twins, (rest, classes), test)
                }
            }),
        }
    }

    fn swap(&mut self, question: &Question, pair: Pair) -> Question {
        let (Store { monitors, facts, rules, .. }, mut twin) = (self.store, *question);
        if pair.0 != pair.1 {
            twin.monitor = self.swapped(0, monitors, twin.monitor, pair);
            for id in &mut twin.facts[..rules.actors] {
                *id = self.swapped(1, facts, *id, pair);
            }
            twin.facts.swap(pair.0, pair.1);
        }
        twin
    }

    fn swapped<T: Value>(&mut self, kind: usize, pool: &Pool<T>, id: Id, (a, b): Pair) -> Id {
        let rename = || pool.renamed(id, &self.store.rules.group.swap((a, b)));
        *self.swapped[kind].entry((id, a as u8, b as u8)).or_insert_with(rename)
    }
}
