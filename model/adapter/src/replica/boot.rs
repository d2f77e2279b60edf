//! Servers that start from a disk: the first ones, those whose term has closed, and those of a new release.

use serde_json::json;

use super::Adapted;
use crate::server::{Numbers, Server};
use crate::signals::literal_term;
use crate::spacing::{self, Numbered};
use crate::state::ServerState;
use crate::wire::{Disk, Input, ServerView};

pub fn disk_of(shown: &ServerView) -> Disk {
    Disk {
        term: shown.term,
        vote: shown.vote,
        log: shown.log.clone(),
        compacted: shown.compacted,
        commit: shown.commit,
        applied: shown.applied,
    }
}

/// A server that has just started. If it holds terms already, it is kept as one that has booted with them, since
/// only then can they be spaced.
pub fn first_server(real: ServerState, renumbers: bool) -> Server {
    let observed = &real.observed;
    let held = spacing::held(observed);
    Server {
        state: match renumbers && !observed.numbers().is_empty() {
            true => spacing::spaced(
                observed,
                &[Input::Boot(disk_of(&observed.shown)).into()],
                false,
            ),
            false => real.clone(),
        },
        terms: renumbers.then(|| held.into_iter().filter_map(literal_term).collect()),
        asks_for: None,
        wipes: 0,
        is_odd: false,
        real: Some(real),
    }
}

impl Adapted {
    /// What this adapter makes of a `disk` whose terms are those of the `server`.
    pub(super) fn booted(&self, server: &Server, disk: Disk) -> Result<Server, String> {
        let input = Input::Boot(disk);
        let first = &self.first[usize::from(server.state.observed.id)];
        let response = self.host.step(&first.state, &input).map_err(|words| {
            let input = json!(input);
            (self.host).fail(format!("the adapter panicked ({words})\n  input: {input}"))
        })?;
        let (booted, _) = self.stepped(server, &input, &Numbers::new(server, None), response)?;
        Ok(booted)
    }

    /// This adapter's server on the disk of one that another release has just restarted.
    pub(super) fn on_disk_of(&self, server: &Server) -> Result<Server, String> {
        let mut next = self.booted(server, disk_of(&server.state.observed.shown))?;
        if let (Some(witness), Some(real)) = (&self.witness, &server.real) {
            let first = self.first[usize::from(real.observed.id)].real.as_ref();
            let first = first.expect("a first server has its real state");
            let input = Input::Boot(disk_of(&real.observed.shown));
            next.real = Some(self.host.step_for_real(witness, first, &input)?.next);
        }
        Ok(next)
    }
}
