//! Searching and auditing in turns, and falling back when an audit fails.

use std::collections::BTreeSet;
use std::time::{Duration, Instant};

use raftcheck_system::System;

use crate::audit::{Audits, Objection};
use crate::search::{self, Context, FINGERPRINT_BITS, Halt};
use crate::store::Store;
use crate::trace::{self, Run};
use crate::{Abandoned, Control, Counts, Incomplete, Outcome, Reduction, Stop, Verdict};

/// The first audit comes early, so that a repeat is cheap. Later ones come as the search multiplies.
const FIRST_AUDIT: u64 = 2_000;
const AUDIT_GROWTH: u64 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Bfs,
    Dfs,
}

#[derive(Clone, Debug)]
pub struct Options {
    pub order: Order,
    pub threads: usize,
    /// Those to use where the system allows and the audits agree.
    pub reductions: BTreeSet<Reduction>,
    /// If terms are unbounded and cannot be closed, the highest bound to try instead.
    pub fallback_terms: u16,
    /// Whether to fill in [`Outcome::census`].
    pub census: bool,
    /// Which walks a simulation takes.
    pub seed: u64,
    /// How many, or `None` to go on until it is stopped.
    pub walks: Option<u64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            order: Order::Bfs,
            threads: std::thread::available_parallelism().map_or(1, usize::from),
            reductions: Reduction::ALL.into(),
            fallback_terms: 3,
            census: false,
            seed: 0,
            walks: None,
        }
    }
}

impl Options {
    pub(crate) fn thread_pool(&self) -> rayon::ThreadPool {
        rayon::ThreadPoolBuilder::new()
            .num_threads(self.threads)
            .build()
            .expect("threads can start")
    }
}

/// Explores every state of `system` within its bounds.
pub fn check<S: System>(system: &S, options: &Options, control: &Control) -> Outcome<S> {
    check_from(system, &Run::new(system), options, control)
}

/// Explores every state that can follow the `opening`, which must be within the budgets.
pub fn check_from<S: System>(
    system: &S,
    opening: &Run<S>,
    options: &Options,
    control: &Control,
) -> Outcome<S> {
    assert!(!opening.is_over_budget(), "a search cannot start past its budgets");
    control.set_violated(false);
    let mut reductions = options.reductions.clone();
    reductions.retain(|reduction| match reduction {
        Reduction::IdleMessages => true,
        Reduction::Symmetry => system.symmetry().iter().any(|class| class.len() > 1),
        Reduction::OneTermAtATime => {
            let has_term_left =
                system.term_bound().is_none_or(|bound| bound > opening.highest_term());
            has_term_left && system.closes_terms()
        }
    });
    let mut driver = Driver {
        system,
        opening: &opening.clone().into_opening(),
        options,
        control,
        reductions,
        abandoned: Vec::new(),
        audit_time: Duration::ZERO,
        counts: Counts::default(),
        census: Vec::new(),
    };
    let verdict = options.thread_pool().install(|| driver.verdict());
    let Driver { reductions, abandoned, audit_time, counts, census, .. } = driver;
    Outcome {
        verdict,
        counts: Counts { marks: counts.marks | opening.marks(), ..counts },
        reductions,
        abandoned,
        audit_time,
        walks: 0,
        fingerprint_bits: FINGERPRINT_BITS,
        census,
    }
}

struct Driver<'a, S: System> {
    system: &'a S,
    opening: &'a Run<S>,
    options: &'a Options,
    control: &'a Control,
    reductions: BTreeSet<Reduction>,
    abandoned: Vec<Abandoned>,
    audit_time: Duration,
    counts: Counts,
    census: Vec<Vec<S::State>>,
}

impl<S: System> Driver<'_, S> {
    fn verdict(&mut self) -> Verdict<S> {
        if let Some(at_once) = self.opening.clone().into_counterexample(self.system) {
            self.counts.states = 1;
            return Verdict::Violated(at_once);
        }
        let (mut holds_to_term, bound) = (None, self.system.term_bound());
        loop {
            let rising = bound.is_none() && !self.reductions.contains(&Reduction::OneTermAtATime);
            let bound = if rising {
                Some(holds_to_term.map_or(self.opening.highest_term().max(1), |held| held + 1))
            } else {
                bound
            };
            if rising && bound > Some(self.options.fallback_terms) {
                return Verdict::Incomplete(Incomplete { stop: None, holds_to_term });
            }
            match self.attempt(bound) {
                Ok(Verdict::Holds) if rising => holds_to_term = bound,
                Ok(Verdict::Incomplete(stopped)) => {
                    return Verdict::Incomplete(Incomplete { holds_to_term, ..stopped });
                }
                Ok(verdict) => return verdict,
                Err(abandoned) => {
                    self.reductions.remove(&abandoned.reduction);
                    self.abandoned.push(abandoned);
                }
            }
        }
    }

    /// Searches with the current reductions, until a verdict or until one of them proves unfit.
    fn attempt(&mut self, term_bound: Option<u16>) -> Result<Verdict<S>, Abandoned> {
        let store = Store::new(self.system, self.opening, term_bound, &self.reductions);
        let mut audits = Audits::new(&store, self.control);
        let context =
            Context { oracle: &store, control: self.control, census: self.options.census };
        'round: loop {
            let mut search = search::start(context, self.options.order);
            let (mut next_audit, mut searching) =
                (if self.reductions.is_empty() { u64::MAX } else { FIRST_AUDIT }, Duration::ZERO);
            loop {
                let halt = timed(&mut searching, || search.advance(next_audit));
                self.counts = search.counts();
                match &halt {
                    Halt::Stopped(stop) => return Ok(stopped(*stop)),
                    Halt::Violation(path) => {
                        if let Some(found) = trace::unfold(&store, path) {
                            return Ok(Verdict::Violated(trace::shrink(self.system, found)));
                        }
                        self.control.set_violated(false);
                    }
                    Halt::Paused | Halt::Exhausted => {}
                }
                match (timed(&mut self.audit_time, || audits.run()), halt) {
                    (Err(Objection::Stopped(stop)), _) => return Ok(stopped(stop)),
                    (Err(Objection::Abandon(abandoned)), _) => {
                        self.audit_time += searching;
                        return Err(abandoned);
                    }
                    (Err(Objection::Repeat), _) => {
                        self.audit_time += searching;
                        continue 'round;
                    }
                    (Ok(()), Halt::Violation(_)) => return Err(self.unreal_violation()),
                    (Ok(()), Halt::Exhausted) => {
                        let states = |locals: Vec<_>| {
                            locals
                                .into_iter()
                                .map(|id| store.locals.get(id).state.clone())
                                .collect()
                        };
                        self.census = search.census().into_iter().map(states).collect();
                        return Ok(Verdict::Holds);
                    }
                    (Ok(()), _) => next_audit = self.counts.states.saturating_mul(AUDIT_GROWTH),
                }
            }
        }
    }

    /// The audits make sure that closing terms loses no run. It can still add one: a closed form may
    /// do what the server behind it cannot.
    fn unreal_violation(&self) -> Abandoned {
        let reduction = Reduction::OneTermAtATime;
        assert!(
            self.reductions.contains(&reduction),
            "a counterexample did not replay: the system is not deterministic"
        );
        let reason =
            "a violation must replay on the plain handlers, but the one that it led to does not";
        Abandoned { reduction, reason: reason.to_owned() }
    }
}

fn stopped<S: System>(stop: Stop) -> Verdict<S> {
    Verdict::Incomplete(Incomplete { stop: Some(stop), holds_to_term: None })
}

fn timed<R>(total: &mut Duration, work: impl FnOnce() -> R) -> R {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
