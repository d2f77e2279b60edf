//! Searching and auditing in turns, and falling back when an audit fails.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use raftcheck_system::System;
use serde::{Deserialize, Serialize};

use crate::capacity::Capacity;
use crate::checkpoint::{self, Reader, get_json, put_json};
use crate::control::{Control, Stop};
use crate::expand::MemoOracle;
use crate::memo::{Memo, Setup};
use crate::options::{Options, Order, Reduction};
use crate::outcome::{Abandoned, Counts, Incomplete, SearchOutcome, Verdict};
use crate::reduce::{self, Audits, Objection};
use crate::trace::{self, Counterexample, Run};
use crate::traverse::{self, Halt, Search, SearchContext};
use crate::visited::FINGERPRINT_BITS;

/// The number of states at the first audit. It comes early, so that a repeat is cheap, and later
/// ones come as the search multiplies.
const FIRST_AUDIT: u64 = 2_000;
const AUDIT_GROWTH: u64 = 8;

/// The most states that a second search for a shorter counterexample may take.
const SECOND_SEARCH: u64 = 400_000;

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
    assert!(
        !opening.is_over_budget(),
        "a search cannot start past its budgets"
    );
    control.set_violated(false);
    let mut reductions = options.reductions.clone();
    let first_terms = opening.highest_term();
    reductions
        .retain(|&reduction| reduce::applies(reduction, system, opening.world(), first_terms));
    let opening = &opening.clone().into_opening();
    let mut driver = Driver::new(system, opening, options, control, reductions);
    let verdict = options.thread_pool().install(|| match driver.verdict() {
        Verdict::Violated(found) => Verdict::Violated(driver.without_lazy_actors(found)),
        verdict => verdict,
    });
    let Driver {
        strategy: Strategy {
            reductions,
            abandoned,
            ..
        },
        audit_time,
        counts,
        census,
        ..
    } = driver;
    SearchOutcome {
        verdict,
        counts: Counts {
            coverage: counts.coverage | opening.coverage(),
            ..counts
        },
        reductions,
        abandoned,
        audit_time,
        walks: 0,
        fingerprint_bits: FINGERPRINT_BITS,
        census,
    }
}

/// What has been decided so far about how to search. A checkpoint begins with it.
#[derive(Default, Serialize, Deserialize)]
struct Strategy {
    reductions: BTreeSet<Reduction>,
    abandoned: Vec<Abandoned>,
    holds_to_term: Option<u16>,
    /// The number of states at which the next audit is due.
    next_audit: u64,
}

struct Driver<'a, S: System> {
    system: &'a S,
    opening: &'a Run<S>,
    options: &'a Options,
    control: &'a Control,
    strategy: Strategy,
    /// The rest of the checkpoint, until the first search has read it.
    resumed: Option<Reader>,
    audit_time: Duration,
    counts: Counts,
    census: Vec<Vec<S::State>>,
    /// The number of states at which to give up.
    limit: u64,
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
        }
    }

    /// The shorter of `found` and the counterexample of a search without lazy actors, if that is
    /// cheap. A lazy actor's steps count as one, so `found` may not be a shortest.
    fn without_lazy_actors(&self, found: Counterexample<S>) -> Counterexample<S> {
        let mut reductions = self.strategy.reductions.clone();
        let is_cheap = self.options.order == Order::Bfs && self.counts.states <= SECOND_SEARCH / 8;
        if !reductions.remove(&Reduction::LazyActors) || !is_cheap || self.control.is_stopped() {
            return found;
        }
        let options = Options {
            saving: None,
            resume: None,
            ..self.options.clone()
        };
        let second = Driver::new(
            self.system,
            self.opening,
            &options,
            self.control,
            reductions,
        );
        match (Driver {
            limit: SECOND_SEARCH,
            ..second
        })
        .verdict()
        {
            Verdict::Violated(other) if other.run.steps.len() <= found.run.steps.len() => other,
            _ => found,
        }
    }

    /// Searches until no audit objects. Unbounded terms that cannot be closed get rising bounds instead.
    fn verdict(&mut self) -> Verdict<S> {
        if let Some(at_once) = self.opening.clone().into_counterexample(self.system) {
            self.counts.states = 1;
            return Verdict::Violated(at_once);
        }
        if let Some(path) = &self.options.resume {
            match checkpoint::open(path).and_then(|mut file| Ok((get_json(&mut file)?, Some(file))))
            {
                Ok(saved) => (self.strategy, self.resumed) = saved,
                Err(error) => return stopped(self.refuse_checkpoint(&error)),
            }
        }
        loop {
            let holds_to_term = self.strategy.holds_to_term;
            let mut bound = self.system.term_bound();
            let rising = bound.is_none()
                && !self
                    .strategy
                    .reductions
                    .contains(&Reduction::OneTermAtATime);
            if rising {
                bound =
                    Some(holds_to_term.map_or(self.opening.highest_term().max(1), |held| held + 1));
            }
            if rising && bound > Some(self.options.fallback_terms) {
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
                    self.strategy.reductions.remove(&abandoned.reduction);
                    self.strategy.abandoned.push(abandoned);
                }
            }
        }
    }

    /// Searches with the current reductions, until a verdict or until one of them proves unfit.
    fn attempt(&mut self, term_bound: Option<u16>) -> Result<Verdict<S>, Abandoned> {
        let first_terms = self.opening.highest_term();
        let setup = Setup::new(
            self.system,
            first_terms,
            term_bound,
            &self.strategy.reductions,
        );
        let mut audits = Audits::new(&setup);
        let memo = &Memo::new(self.system, self.opening.world(), setup);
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
                Err(stop) => return Ok(stopped(stop)),
            };
            let mut searching = Duration::ZERO;
            match self.search_and_audit(memo, &mut *search, &mut audits, &mut searching) {
                Ok(verdict) => return Ok(verdict),
                Err(Objection::Stopped(stop)) => {
                    self.save(memo, &mut *search);
                    return Ok(stopped(stop));
                }
                Err(Objection::Repeat) => self.audit_time += searching,
                Err(Objection::Abandon(abandoned)) => {
                    self.audit_time += searching;
                    return Err(abandoned);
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
            let mut audit = || {
                timed(&mut self.audit_time, || {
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
                    audit()?;
                    self.strategy.next_audit = self.counts.states.saturating_mul(AUDIT_GROWTH);
                }
                Halt::Exhausted => {
                    audit()?;
                    let state = |local| memo.locals.get(local).state.clone();
                    let states = |locals: Vec<_>| locals.into_iter().map(state).collect();
                    self.census = search.census().into_iter().map(states).collect();
                    return Ok(Verdict::Holds);
                }
                Halt::Violation(path) => {
                    if let Some(found) = trace::unfold(memo, self.opening, &path, control) {
                        return Ok(Verdict::Violated(trace::shrink(
                            self.system,
                            found,
                            control,
                        )));
                    }
                    control
                        .stopped()
                        .map_or(Ok(()), |stop| Err(Objection::Stopped(stop)))?;
                    control.set_violated(false);
                    audit()?;
                    return Err(Objection::Abandon(self.unreal_violation()));
                }
            }
        }
    }

    /// A search at the first state, or where the checkpoint left it.
    fn begin<'s>(
        &mut self,
        memo: &Memo<'_, S>,
        context: SearchContext<'s>,
    ) -> Result<Box<dyn Search + 's>, Stop> {
        let Some(mut file) = self.resumed.take() else {
            let has_audits = !self.strategy.reductions.is_empty();
            self.strategy.next_audit = if has_audits { FIRST_AUDIT } else { u64::MAX };
            return traverse::start(context, self.options.order);
        };
        let ids = memo
            .restore(&mut file, self.control)
            .map_err(|error| self.refuse_checkpoint(&error))?;
        let mut search = traverse::start(context, self.options.order)?;
        search
            .restore(&mut file, &ids)
            .map_err(|error| self.refuse_checkpoint(&error))?;
        self.counts = search.counts();
        Ok(search)
    }

    fn saving(&self) -> Option<&checkpoint::Saving> {
        self.options
            .saving
            .as_ref()
            .filter(|_| self.options.order == Order::Bfs && self.control.failure().is_none())
    }

    fn next_checkpoint(&self) -> Option<Instant> {
        Instant::now().checked_add(self.saving()?.every)
    }

    fn save(&self, memo: &Memo<'_, S>, search: &mut dyn Search) {
        let Some(saving) = self.saving().filter(|_| self.counts.transitions > 0) else {
            return;
        };
        let written = self.control.while_saving(|| {
            saving.write(|out| {
                put_json(out, &self.strategy)?;
                memo.save(out)?;
                search.save(out)
            })
        });
        match written {
            Ok(()) => self.control.note_checkpoint(),
            Err(error) => self.control.fail(
                Stop::Disk,
                format!("cannot write {}: {error}", saving.path.display()),
            ),
        }
    }

    /// Ends a search whose checkpoint could not be read, and gives the reason.
    fn refuse_checkpoint(&self, error: &io::Error) -> Stop {
        // A stop while it is read is no fault of the checkpoint.
        if let (io::ErrorKind::Interrupted, Some(stop)) = (error.kind(), self.control.stopped()) {
            return stop;
        }
        let stop = if error.raw_os_error().is_some() {
            Stop::Disk
        } else {
            Stop::Checkpoint
        };
        self.control.fail(stop, error);
        stop
    }

    /// The audits make sure that closing terms loses no run. It can still add one: a closed form may
    /// do what the server behind it cannot.
    fn unreal_violation(&self) -> Abandoned {
        let reduction = Reduction::OneTermAtATime;
        assert!(
            self.strategy.reductions.contains(&reduction),
            "a counterexample did not replay: the system is not deterministic"
        );
        let reason =
            "a violation must replay on the plain handlers, but the one that it led to does not";
        Abandoned {
            reduction,
            reason: reason.to_owned(),
        }
    }
}

fn stopped<S: System>(stop: Stop) -> Verdict<S> {
    Verdict::Incomplete(Incomplete {
        stop: Some(stop),
        holds_to_term: None,
    })
}

fn timed<R>(total: &mut Duration, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
