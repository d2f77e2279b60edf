//! Searching and auditing in turns, and falling back when an audit fails.

mod attempt;
mod checkpoints;
mod small_searches;
mod stand_in;

use std::collections::BTreeSet;
use std::time::Duration;

use raftcheck_system::System;
use serde::{Deserialize, Serialize};

use crate::checkpoint::{self, Reader, get_json};
use crate::control::{Control, Stop};
use crate::options::{Options, Reduction};
use crate::outcome::{Abandoned, Counts, Incomplete, SearchOutcome, Verdict};
use crate::reduce;
use crate::trace::{Lead, Run};
use crate::visited::FINGERPRINT_BITS;

pub use stand_in::check_through;

/// Explores every state of `system` within its bounds.
pub fn check<S: System>(system: &S, options: &Options, control: &Control) -> SearchOutcome<S> {
    check_from(system, &Run::new(system), options, control)
}

/// Explores every state that can follow the `opening`, which must be within the budgets.
pub fn check_from<S: System>(
    system: &S,
    opening: &Run<S>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<S> {
    let opening = &opening.clone().into_opening();
    Driver::of_all(system, opening, options, control).finish()
}

/// What has been decided so far about how to search. A checkpoint begins with it.
#[derive(Clone, Default, Serialize, Deserialize)]
struct Strategy {
    reductions: BTreeSet<Reduction>,
    abandoned: Vec<Abandoned>,
    holds_to_term: Option<u16>,
    /// The number of states at which the next audit is due.
    next_audit: u64,
    /// The digest of the messages that are known to cross terms.
    crossing: u64,
}

struct Driver<'a, S: System> {
    system: &'a S,
    opening: &'a Run<S>,
    options: &'a Options,
    control: &'a Control,
    strategy: Strategy,
    /// The rest of the checkpoint, until a search has read it, after the strategy that it begins with.
    resumed: Option<(Strategy, Reader)>,
    audit_time: Duration,
    counts: Counts,
    census: Vec<Vec<S::State>>,
    /// The number of states at which to give up.
    limit: u64,
    /// The highest term to search, or `None` for any number.
    term_bound: Option<u16>,
    /// Whether the last search has assumed messages that may not have been sent.
    has_assumed: bool,
    /// Whether the system stands in for another, and so is of no use unless its terms close.
    is_stand_in: bool,
    /// Whether a stand-in's lead counts only once the audits have passed. That is slower, so it waits for a false lead.
    audits_leads: bool,
    /// The run by which a stand-in has come closest to a violation.
    lead: Option<Lead<S>>,
}

impl<'a, S: System> Driver<'a, S> {
    fn new(
        system: &'a S,
        opening: &'a Run<S>,
        options: &'a Options,
        control: &'a Control,
        reductions: BTreeSet<Reduction>,
    ) -> Self {
        Self {
            system,
            opening,
            options,
            control,
            strategy: Strategy {
                reductions,
                ..Strategy::default()
            },
            resumed: None,
            audit_time: Duration::ZERO,
            counts: Counts::default(),
            census: Vec::new(),
            limit: u64::MAX,
            term_bound: system.term_bound(),
            has_assumed: false,
            is_stand_in: false,
            audits_leads: false,
            lead: None,
        }
    }

    /// A driver with each of the wanted reductions that applies.
    fn of_all(
        system: &'a S,
        opening: &'a Run<S>,
        options: &'a Options,
        control: &'a Control,
    ) -> Self {
        assert!(
            !opening.is_over_budget(),
            "a search cannot start past its budgets"
        );
        control.set_violated(false);
        let first_terms = opening.highest_term();
        let mut reductions = options.reductions.clone();
        reductions
            .retain(|&reduction| reduce::applies(reduction, system, opening.world(), first_terms));
        Self::new(system, opening, options, control, reductions)
    }

    fn finish(mut self) -> SearchOutcome<S> {
        let verdict = self.options.thread_pool().install(|| match self.verdict() {
            Verdict::Violated(found) => Verdict::Violated(self.without_lazy_actors(found)),
            verdict => verdict,
        });
        self.outcome(verdict, Some)
    }

    /// The outcome for the system that this one is or stands in for, given what each state is `in_that`.
    fn outcome<T: System>(
        self,
        verdict: Verdict<T>,
        in_that: impl Fn(S::State) -> Option<T::State>,
    ) -> SearchOutcome<T> {
        let census = self.census.into_iter();
        SearchOutcome {
            verdict,
            counts: Counts {
                coverage: self.counts.coverage | self.opening.coverage(),
                ..self.counts
            },
            reductions: self.strategy.reductions,
            abandoned: self.strategy.abandoned,
            has_assumed: self.has_assumed || self.is_stand_in,
            audit_time: self.audit_time,
            walks: 0,
            fingerprint_bits: FINGERPRINT_BITS,
            census: census
                .filter_map(|states| states.into_iter().map(&in_that).collect())
                .collect(),
        }
    }

    fn closes_terms(&self) -> bool {
        (self.strategy.reductions).contains(&Reduction::OneTermAtATime)
    }

    /// Searches until no audit objects. Unbounded terms that cannot be closed get rising bounds instead.
    fn verdict(&mut self) -> Verdict<S> {
        if let Some(at_once) = self.opening.clone().into_counterexample(self.system) {
            self.counts.states = 1;
            return Verdict::Violated(at_once);
        }
        if let Some(path) = &self.options.resume {
            match checkpoint::open(path)
                .and_then(|mut file| Ok((get_json::<Strategy>(&mut file)?, file)))
            {
                Ok((saved, file)) => {
                    self.strategy = saved.clone();
                    self.resumed = Some((saved, file));
                }
                Err(error) => return stopped(self.refuse_checkpoint(&error)),
            }
        }
        loop {
            let holds_to_term = self.strategy.holds_to_term;
            let mut bound = self.term_bound;
            let rising = bound.is_none() && !self.closes_terms();
            if rising {
                bound =
                    Some(holds_to_term.map_or(self.opening.highest_term().max(1), |held| held + 1));
            }
            if rising && bound > Some(self.options.fallback_terms)
                || self.is_stand_in && !self.closes_terms()
            {
                return Verdict::Incomplete(Incomplete {
                    stop: None,
                    holds_to_term,
                });
            }
            match self.attempt(bound) {
                Ok(Verdict::Holds) if rising => self.strategy.holds_to_term = bound,
                Ok(Verdict::Incomplete(stopped)) => {
                    return Verdict::Incomplete(Incomplete {
                        holds_to_term,
                        ..stopped
                    });
                }
                Ok(verdict) => return verdict,
                Err(abandoned) => {
                    self.resumed = None;
                    self.strategy.reductions.remove(&abandoned.reduction);
                    self.strategy.abandoned.push(abandoned);
                }
            }
        }
    }
}

fn stopped<S: System>(stop: Stop) -> Verdict<S> {
    Verdict::Incomplete(Incomplete {
        stop: Some(stop),
        holds_to_term: None,
    })
}
