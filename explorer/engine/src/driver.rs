//! Searching and auditing in turns, and falling back when an audit fails.

use std::collections::BTreeSet;
use std::io;
use std::time::{Duration, Instant};

use raftcheck_system::System;
use serde::{Deserialize, Serialize};

use crate::audit::{Audits, Objection};
use crate::checkpoint::{self, Reader, get_json, put_json};
use crate::search::{self, Context, FINGERPRINT_BITS, Halt, Search};
use crate::store::Store;
use crate::trace::{self, Counterexample, Run};
use crate::{
    Abandoned, Capacity, Control, Counts, Incomplete, Options, Order, Reduction, SearchOutcome,
    Stop, Verdict,
};

/// The first audit comes early, so that a repeat is cheap. Later ones come as the search multiplies.
const FIRST_AUDIT: u64 = 2_000;
const AUDIT_GROWTH: u64 = 8;

/// How many states a shorter counterexample is worth.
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
    assert!(!opening.is_over_budget(), "a search cannot start past its budgets");
    control.set_violated(false);
    let mut reductions = options.reductions.clone();
    reductions.retain(|reduction| match reduction {
        Reduction::IdleMessages => true,
        Reduction::LazyActors => opening.world().actors.iter().any(|state| system.is_lazy(state)),
        Reduction::Symmetry => system.symmetry().iter().any(|class| class.len() > 1),
        Reduction::OneTermAtATime => {
            let has_term_left =
                system.term_bound().is_none_or(|bound| bound > opening.highest_term());
            has_term_left && system.closes_terms()
        }
    });
    let opening = &opening.clone().into_opening();
    let mut driver = Driver::new(system, opening, options, control, reductions);
    let verdict = options.thread_pool().install(|| match driver.verdict() {
        Verdict::Violated(found) => Verdict::Violated(driver.step_by_step(found)),
        verdict => verdict,
    });
    let Driver { course: Course { reductions, abandoned, .. }, audit_time, counts, census, .. } =
        driver;
    SearchOutcome {
        verdict,
        counts: Counts { coverage: counts.coverage | opening.coverage(), ..counts },
        reductions,
        abandoned,
        audit_time,
        walks: 0,
        fingerprint_bits: FINGERPRINT_BITS,
        census,
    }
}

/// What has been decided so far about how to search.
#[derive(Default, Serialize, Deserialize)]
struct Course {
    reductions: BTreeSet<Reduction>,
    abandoned: Vec<Abandoned>,
    holds_to_term: Option<u16>,
    /// At how many states.
    next_audit: u64,
}

struct Driver<'a, S: System> {
    system: &'a S,
    opening: &'a Run<S>,
    options: &'a Options,
    control: &'a Control,
    course: Course,
    /// The rest of the checkpoint, until the first search has read it.
    resumed: Option<Reader>,
    audit_time: Duration,
    counts: Counts,
    census: Vec<Vec<S::State>>,
    /// At how many states to give up.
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
            course: Course { reductions, ..Course::default() },
            resumed: None,
            audit_time: Duration::ZERO,
            counts: Counts::default(),
            census: Vec::new(),
            limit: u64::MAX,
        }
    }

    /// A lazy actor's steps count as one, so a search without such actors may find a shorter run.
    fn step_by_step(&self, found: Counterexample<S>) -> Counterexample<S> {
        let mut reductions = self.course.reductions.clone();
        let is_cheap = self.options.order == Order::Bfs && self.counts.states <= SECOND_SEARCH / 8;
        if !reductions.remove(&Reduction::LazyActors) || !is_cheap {
            return found;
        }
        let options = Options { saving: None, resume: None, ..self.options.clone() };
        let second = Driver::new(self.system, self.opening, &options, self.control, reductions);
        match (Driver { limit: SECOND_SEARCH, ..second }).verdict() {
            Verdict::Violated(other) if other.run.steps.len() <= found.run.steps.len() => other,
            _ => found,
        }
    }

    fn verdict(&mut self) -> Verdict<S> {
        if let Some(at_once) = self.opening.clone().into_counterexample(self.system) {
            self.counts.states = 1;
            return Verdict::Violated(at_once);
        }
        if let Some(path) = &self.options.resume {
            match checkpoint::open(path).and_then(|mut file| Ok((get_json(&mut file)?, Some(file))))
            {
                Ok(saved) => (self.course, self.resumed) = saved,
                Err(error) => return self.refuse_checkpoint(&error),
            }
        }
        loop {
            let (holds_to_term, mut bound) = (self.course.holds_to_term, self.system.term_bound());
            let rising =
                bound.is_none() && !self.course.reductions.contains(&Reduction::OneTermAtATime);
            if rising {
                bound =
                    Some(holds_to_term.map_or(self.opening.highest_term().max(1), |held| held + 1));
            }
            if rising && bound > Some(self.options.fallback_terms) {
                return Verdict::Incomplete(Incomplete { stop: None, holds_to_term });
            }
            match self.attempt(bound) {
                Ok(Verdict::Holds) if rising => self.course.holds_to_term = bound,
                Ok(Verdict::Incomplete(stopped)) => {
                    return Verdict::Incomplete(Incomplete { holds_to_term, ..stopped });
                }
                Ok(verdict) => return verdict,
                Err(abandoned) => {
                    self.course.reductions.remove(&abandoned.reduction);
                    self.course.abandoned.push(abandoned);
                }
            }
        }
    }

    /// Searches with the current reductions, until a verdict or until one of them proves unfit.
    fn attempt(&mut self, term_bound: Option<u16>) -> Result<Verdict<S>, Abandoned> {
        let store = Store::new(self.system, self.opening, term_bound, &self.course.reductions);
        let mut audits = Audits::new(&store, self.control);
        let Options { order, census, capacity, .. } = self.options;
        let capacity = &Capacity {
            scratch: capacity.scratch.clone().filter(|_| *order == Order::Bfs),
            ..*capacity
        };
        let context = Context { oracle: &store, control: self.control, capacity, census: *census };
        'round: loop {
            let mut search = match self.begin(&store, context) {
                Ok(search) => search,
                Err(error) => return Ok(self.refuse_checkpoint(&error)),
            };
            let (mut searching, mut due) = (Duration::ZERO, self.next_checkpoint());
            let stop = loop {
                let halt = timed(&mut searching, || {
                    search.advance(self.course.next_audit.min(self.limit), due)
                });
                self.counts = search.counts();
                match &halt {
                    Halt::Stopped(stop) => break *stop,
                    Halt::Due => {
                        if self.control.stopped().is_none() {
                            self.save(&store, &mut *search);
                        }
                        due = self.next_checkpoint();
                        continue;
                    }
                    Halt::Violation(path) => {
                        if let Some(found) = trace::unfold(&store, path) {
                            return Ok(Verdict::Violated(trace::shrink(self.system, found)));
                        }
                        self.control.set_violated(false);
                    }
                    Halt::Paused if self.counts.states >= self.limit => {
                        return Ok(Verdict::Incomplete(Incomplete {
                            stop: None,
                            holds_to_term: None,
                        }));
                    }
                    Halt::Paused | Halt::Exhausted => {}
                }
                let audit = || self.control.while_auditing(|| audits.run());
                match (timed(&mut self.audit_time, audit), halt) {
                    (Err(Objection::Stopped(stop)), _) => break stop,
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
                    (Ok(()), _) => {
                        self.course.next_audit = self.counts.states.saturating_mul(AUDIT_GROWTH)
                    }
                }
            };
            self.save(&store, &mut *search);
            return Ok(stopped(stop));
        }
    }

    /// A search at the first state, or where the checkpoint left it.
    fn begin<'s>(
        &mut self,
        store: &Store<'_, S>,
        context: Context<'s>,
    ) -> io::Result<Box<dyn Search + 's>> {
        let Some(mut file) = self.resumed.take() else {
            self.course.next_audit =
                if self.course.reductions.is_empty() { u64::MAX } else { FIRST_AUDIT };
            return Ok(search::start(context, self.options.order));
        };
        let (ids, mut search) =
            (store.restore(&mut file)?, search::start(context, self.options.order));
        search.restore(&mut file, &ids).map(|()| search)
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

    fn save(&self, store: &Store<'_, S>, search: &mut dyn Search) {
        let Some(saving) = self.saving().filter(|_| self.counts.transitions > 0) else { return };
        let written = self.control.while_saving(|| {
            saving.write(|out| {
                put_json(out, &self.course)?;
                store.save(out)?;
                search.save(out)
            })
        });
        match written {
            Ok(()) => self.control.note_checkpoint(),
            Err(error) => self
                .control
                .fail(Stop::Disk, format!("cannot write {}: {error}", saving.path.display())),
        }
    }

    fn refuse_checkpoint(&self, error: &io::Error) -> Verdict<S> {
        let stop = if error.raw_os_error().is_some() { Stop::Disk } else { Stop::Checkpoint };
        self.control.fail(stop, error);
        stopped(stop)
    }

    /// The audits make sure that closing terms loses no run. It can still add one: a closed form may
    /// do what the server behind it cannot.
    fn unreal_violation(&self) -> Abandoned {
        let reduction = Reduction::OneTermAtATime;
        assert!(
            self.course.reductions.contains(&reduction),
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
