//! One search under a fixed set of reductions, with its audits.

use std::time::{Duration, Instant};

use raftcheck_system::System;

use super::{Driver, stopped};
use crate::capacity::Capacity;
use crate::expand::MemoOracle;
use crate::memo::{Crossing, Memo, Setup};
use crate::options::{Options, Order, Reduction};
use crate::outcome::{Abandoned, Incomplete, Verdict};
use crate::reduce::{Audits, Objection};
use crate::trace;
use crate::traverse::{Halt, Search, SearchContext};

/// The number of states at the first audit. It comes early, so that a repeat is cheap, and later
/// ones come as the search multiplies.
pub const FIRST_AUDIT: u64 = 2_000;
const AUDIT_GROWTH: u64 = 8;

impl<S: System> Driver<'_, S> {
    /// Searches with the current reductions, until a verdict or until one of them proves unfit.
    pub(super) fn attempt(&mut self, term_bound: Option<u16>) -> Result<Verdict<S>, Abandoned> {
        let mut crossing = Crossing::default();
        loop {
            let first_terms = self.opening.highest_term();
            let setup = Setup::new(
                self.system,
                first_terms,
                term_bound,
                &self.strategy.reductions,
            );
            self.strategy.crossing = crossing.digest();
            self.has_assumed = !crossing.is_empty();
            let memo = &Memo::new(self.system, self.opening.world(), setup, crossing);
            match self.attempt_with(memo) {
                Some(result) => return result,
                None => crossing = memo.crossing_with_lessons(),
            }
        }
    }

    /// `None` if the audits find more messages that cross terms than the `memo` knows.
    fn attempt_with(&mut self, memo: &Memo<'_, S>) -> Option<Result<Verdict<S>, Abandoned>> {
        let mut audits = Audits::new(&memo.setup);
        let Options {
            order,
            census,
            capacity,
            ..
        } = self.options;
        let scratch = capacity.scratch.clone().filter(|_| *order == Order::Bfs);
        let context = SearchContext {
            oracle: &MemoOracle {
                memo,
                control: self.control,
            },
            control: self.control,
            capacity: &Capacity {
                scratch,
                ..*capacity
            },
            census: *census,
        };
        loop {
            let mut search = match self.begin(memo, context) {
                Ok(search) => search,
                Err(stop) => return Some(Ok(stopped(stop))),
            };
            let mut searching = Duration::ZERO;
            match self.search_and_audit(memo, &mut *search, &mut audits, &mut searching) {
                Ok(verdict) => return Some(Ok(verdict)),
                Err(Objection::Stopped(stop)) => {
                    self.save(memo, &mut *search);
                    return Some(Ok(stopped(stop)));
                }
                Err(Objection::Repeat) => self.audit_time += searching,
                Err(Objection::Abandon(abandoned)) => {
                    self.audit_time += searching;
                    return Some(Err(abandoned));
                }
                Err(Objection::Learnt) => {
                    self.audit_time += searching;
                    return None;
                }
            }
        }
    }

    /// Takes one search to its verdict, with audits on the way and at the end. Adds the time that it spends
    /// outside them to `searching`.
    fn search_and_audit(
        &mut self,
        memo: &Memo<'_, S>,
        search: &mut dyn Search,
        audits: &mut Audits<S>,
        searching: &mut Duration,
    ) -> Result<Verdict<S>, Objection> {
        let control = self.control;
        let mut due = self.next_checkpoint();
        loop {
            let states = self.strategy.next_audit.min(self.limit);
            let halt = timed(searching, || search.advance(states, due));
            self.counts = search.counts();
            self.counts.coverage |= memo.crossing.coverage;
            let mut audit = |time: &mut Duration| {
                timed(time, || {
                    control.while_auditing(|| audits.run(memo, control))
                })
            };
            match halt {
                Halt::Stopped(stop) => return Err(Objection::Stopped(stop)),
                Halt::Due => {
                    if !control.is_stopped() {
                        self.save(memo, search);
                    }
                    due = self.next_checkpoint();
                }
                Halt::Paused if self.counts.states >= self.limit => {
                    return Ok(Verdict::Incomplete(Incomplete {
                        stop: None,
                        holds_to_term: None,
                    }));
                }
                Halt::Paused => {
                    audit(&mut self.audit_time)?;
                    self.strategy.next_audit = self.counts.states.saturating_mul(AUDIT_GROWTH);
                }
                Halt::Exhausted => {
                    audit(&mut self.audit_time)?;
                    let state = |local| memo.locals.get(local).state.clone();
                    let states = |locals: Vec<_>| locals.into_iter().map(state).collect();
                    self.census = search.census().into_iter().map(states).collect();
                    return Ok(Verdict::Holds);
                }
                Halt::Violation(path) => {
                    let lead = trace::unfold(memo, self.opening, &path, control);
                    if self.is_stand_in {
                        if self.audits_leads {
                            control.set_violated(false);
                            audit(&mut self.audit_time)?;
                            control.set_violated(true);
                        }
                        self.lead = Some(lead);
                        return Err(Objection::Abandon(unreal_violation()));
                    }
                    let is_real = lead.run.violation(self.system).is_some();
                    if (is_real || self.closes_terms())
                        && let Some(found) = self.violation_near(lead)
                    {
                        return Ok(Verdict::Violated(found));
                    }
                    control
                        .stopped()
                        .map_or(Ok(()), |stop| Err(Objection::Stopped(stop)))?;
                    control.set_violated(false);
                    audit(&mut self.audit_time)?;
                    assert!(
                        self.closes_terms(),
                        "a counterexample did not replay: the system is not deterministic"
                    );
                    return Err(Objection::Abandon(unreal_violation()));
                }
            }
        }
    }
}

/// The audits make sure that closing terms loses no run. It can still add one: a closed form may do what the
/// server behind it cannot, and a message that crosses terms may never have been sent.
fn unreal_violation() -> Abandoned {
    let reason =
        "a violation must replay on the plain handlers, but the one that it led to does not";
    Abandoned {
        reduction: Reduction::OneTermAtATime,
        reason: reason.to_owned(),
    }
}

fn timed<R>(total: &mut Duration, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
