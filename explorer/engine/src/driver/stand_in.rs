//! Searching a system whose terms do not close through a stand-in whose terms do.

use raftcheck_system::StandIn;

use super::{Driver, stopped};
use crate::control::Control;
use crate::options::{Options, Reduction};
use crate::outcome::{Abandoned, SearchOutcome, Verdict};
use crate::trace::{Lead, Run};

/// As [`check_from`](super::check_from), for the system that `stand_in` stands for. If the stand-in holds, so
/// does that system. If it does not, and that leads to no real violation, the system itself is searched.
pub fn check_through<T: StandIn>(
    stand_in: &T,
    opening: &Run<T::Real>,
    options: &Options,
    control: &Control,
) -> SearchOutcome<T::Real> {
    let opening = &opening.clone().into_opening();
    let mut real = Driver::of_all(stand_in.real(), opening, options, control);
    let own_opening = &match opening_of(stand_in, opening) {
        Ok(own_opening) => own_opening,
        Err(reason) => {
            // Under a bound this only costs time, and is not worth a warning.
            let reason = reason.filter(|_| real.term_bound.is_none());
            real.strategy
                .abandoned
                .extend(reason.map(|reason| Abandoned {
                    reduction: Reduction::OneTermAtATime,
                    reason,
                }));
            return real.finish();
        }
    };
    let mut driver = Driver::of_all(stand_in, own_opening, options, control);
    if !driver.closes_terms() {
        return real.finish();
    }
    driver.is_stand_in = true;
    let first_strategy = driver.strategy.clone();
    let verdict = options.thread_pool().install(|| {
        loop {
            let verdict = driver.verdict();
            let Some(Lead { run, last_term }) = driver.lead.take() else {
                return match verdict {
                    Verdict::Holds => Some(Verdict::Holds),
                    Verdict::Incomplete(why) if why.stop.is_some() => {
                        Some(Verdict::Incomplete(why))
                    }
                    _ => None,
                };
            };
            let actions: Vec<_> = run.actions().cloned().collect();
            let actions = stand_in.realize(opening.world(), &actions);
            let run = opening.clone().followed_by(stand_in.real(), &actions);
            let found = real.violation_near(Lead { run, last_term });
            if let Some(verdict) = found
                .map(Verdict::Violated)
                .or(control.stopped().map(stopped))
            {
                driver.strategy.abandoned.pop();
                driver.strategy.reductions.insert(Reduction::OneTermAtATime);
                return Some(verdict);
            }
            // The lead may have come of a message that crosses terms, which no audit had met yet.
            if std::mem::replace(&mut driver.audits_leads, true) {
                return None;
            }
            driver.strategy = first_strategy.clone();
            control.set_violated(false);
        }
    });
    if let Some(verdict) = verdict {
        return driver.outcome(verdict, |state| stand_in.real_state(state));
    }
    control.set_violated(false);
    real.audit_time = driver.audit_time;
    real.strategy.abandoned = driver.strategy.abandoned;
    (real.strategy.reductions).retain(|reduction| driver.strategy.reductions.contains(reduction));
    // A checkpoint is of the real system only if the stand-in had been given up when it was written.
    let afresh = Options {
        resume: options.resume.clone().filter(|_| driver.resumed.is_some()),
        ..options.clone()
    };
    Driver {
        options: &afresh,
        ..real
    }
    .finish()
}

/// The stand-in's run for a real `opening`. It fails with a reason, or with none if the opening breaks a property.
fn opening_of<T: StandIn>(stand_in: &T, opening: &Run<T::Real>) -> Result<Run<T>, Option<String>> {
    let mut run = Run::new(stand_in);
    for (action, _) in &opening.steps {
        if !run.take(stand_in, &stand_in.action_for(action)?) {
            return Err(None);
        }
    }
    let is_fine = run.violation(stand_in).is_none() && opening.violation(stand_in.real()).is_none();
    is_fine.then(|| run.into_opening()).ok_or(None)
}
