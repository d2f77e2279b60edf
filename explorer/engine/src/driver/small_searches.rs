//! Small searches that improve on a counterexample, or make one of a run that comes close.

use std::collections::BTreeSet;

use raftcheck_system::{System, numbering};

use super::Driver;
use crate::options::{Options, Order, Reduction};
use crate::outcome::Verdict;
use crate::trace::{self, Counterexample, Lead, Run};

/// The most states that a small search may take.
const SMALL_SEARCH: u64 = 400_000;

/// The most points of a lead from which a violation is sought.
const STARTS: usize = 3;

impl<S: System> Driver<'_, S> {
    /// The shorter of `found` and the counterexample of a search without lazy actors, if that is
    /// cheap. A lazy actor's steps count as one, so `found` may not be a shortest.
    pub(super) fn without_lazy_actors(&self, found: Counterexample<S>) -> Counterexample<S> {
        let mut reductions = self.strategy.reductions.clone();
        let is_cheap = self.options.order == Order::Bfs && self.counts.states <= SMALL_SEARCH / 8;
        if !reductions.remove(&Reduction::LazyActors) || !is_cheap {
            return found;
        }
        match self.small_search(self.opening, reductions, self.term_bound) {
            Some(other) if other.run.steps.len() <= found.run.steps.len() => other,
            _ => found,
        }
    }

    /// The violation that a `lead` ends in, or else one that a search with open terms finds soon after it. That
    /// search starts from the lead's end, and then from where each of its last terms begins.
    pub(super) fn violation_near(
        &self,
        Lead { run, last_term }: Lead<S>,
    ) -> Option<Counterexample<S>> {
        let system = self.system;
        if let Some(found) = run.clone().into_counterexample(system) {
            return Some(trace::shrink(system, found, self.control));
        }
        let mut reductions = self.strategy.reductions.clone();
        reductions.remove(&Reduction::OneTermAtATime);
        let top = |steps| {
            let actors = run.world_after(steps).actors.iter();
            actors
                .map(|state| numbering::number(system.term(state)))
                .max()
        };
        let term_starts =
            (run.opening..run.steps.len()).filter(|&steps| top(steps) < top(steps + 1));
        let starts = [run.steps.len()].into_iter().chain(term_starts.rev());
        let openings = starts.take(STARTS).map(|steps| run.opening_of(steps));
        let bound = (last_term + 1).min(self.term_bound.unwrap_or(u16::MAX));
        let mut found = openings
            .filter(|opening| !opening.is_over_budget())
            .find_map(|opening| self.small_search(&opening, reductions.clone(), Some(bound)))?;
        found.run.opening = run.opening;
        Some(trace::shrink(system, found, self.control))
    }

    fn small_search(
        &self,
        opening: &Run<S>,
        reductions: BTreeSet<Reduction>,
        term_bound: Option<u16>,
    ) -> Option<Counterexample<S>> {
        if self.control.is_stopped() {
            return None;
        }
        let options = Options {
            saving: None,
            resume: None,
            ..self.options.clone()
        };
        let mut driver = Driver {
            limit: SMALL_SEARCH,
            term_bound,
            ..Driver::new(self.system, opening, &options, self.control, reductions)
        };
        match driver.verdict() {
            Verdict::Violated(found) => Some(found),
            _ => None,
        }
    }
}
