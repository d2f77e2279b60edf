//! One search of a model, and the checks that its result must pass before it is believed.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use raftcheck_cluster::{Cluster, Goal};
use raftcheck_engine::trace::Run;
use raftcheck_engine::{
    Abandoned, Control, Counts, Incomplete, Options, Reduction, SearchOutcome, Stop, Verdict,
};
use raftcheck_properties::{Milestone, UNDECIDED};
use raftcheck_search::{check, check_with_stateright, simulate};

use super::Model;
use crate::method::Engine;
use crate::trace::{SavedAction, Trace};

/// The engine's outcome, with a trace in place of its run.
pub struct Searched {
    pub ending: SearchEnd,
    pub counts: Counts,
    pub walks: u64,
    pub reductions: BTreeSet<Reduction>,
    pub abandoned: Vec<Abandoned>,
    pub audit_time: Duration,
    pub collision_chance: f64,
    /// Whether it was stopped while working out the way to a violation.
    pub met_violation: bool,
    pub failure: Option<String>,
    /// What a verdict of `holds` takes on trust.
    pub assumption: Option<String>,
}

pub enum SearchEnd {
    Exhausted,
    /// A violation, or the goal that was sought.
    Found(Box<Trace>),
    Incomplete(Incomplete),
    /// A property could not be judged in some state, for this reason.
    Undecided(String),
}

const OUTGROWN: &str =
    "Some runs end where a server passes bounds.entries by itself, as with a new leader's no-op.";

/// So many random walks usually confirm a spec's milestones.
const FIRST_WALKS: u64 = 256;
/// If they do not, one walk is taken for so many states of the search.
const STATES_PER_WALK: u64 = 200;

impl Model {
    /// Searches all that can follow the `opening`.
    pub fn search(
        &self,
        opening: &[SavedAction],
        engine: Engine,
        options: &Options,
        control: &Arc<Control>,
    ) -> Searched {
        let cluster = self.cluster();
        // A goal counts only from the end of the opening.
        let goalless = self.edited(|cluster| {
            cluster.judge.goal.clear();
            cluster.judge.sought = None;
        });
        let opening = goalless.run(opening);
        let mut outcome = match engine {
            Engine::Fast => check(cluster, &opening, options, control),
            Engine::Stateright => check_with_stateright(&self.cluster, &opening, options, control),
            Engine::Simulation => simulate(cluster, &opening, options, control),
        };
        let met_violation = control.progress().violated;
        self.confirm_milestones(&opening, &mut outcome, options, control);
        let assumption = match &outcome.verdict {
            Verdict::Holds => cluster.test_assumptions(&|| control.stopped().is_some()),
            Verdict::Violated(found) => {
                // If an adapter's key has misled the search, this run goes differently, which is a failure.
                let actions = found.run.steps.iter().map(|(action, _)| action);
                cluster
                    .without_memory()
                    .map(|fresh| Run::replay(&fresh, actions));
                None
            }
            Verdict::Incomplete(_) => None,
        };
        let is_untested =
            cluster.failure().is_some() || assumption.is_some() && control.stopped().is_some();
        let was_stopped =
            matches!(&outcome.verdict, Verdict::Incomplete(why) if why.stop.is_some());
        let growth = (was_stopped && engine != Engine::Simulation)
            .then(|| cluster.growth())
            .flatten();
        let has_outgrown =
            matches!(outcome.verdict, Verdict::Holds) && cluster.has_outgrown_entries();
        let has_elected = outcome.counts.coverage & Milestone::LeaderElected.mark() != 0;
        let assumption = assumption
            .into_iter()
            .chain(has_outgrown.then(|| OUTGROWN.to_owned()))
            .chain(growth);
        Searched {
            assumption: assumption
                .reduce(|all, next| format!("{all} {next}"))
                .filter(|_| !is_untested),
            collision_chance: outcome.collision_chance(),
            ending: match outcome.verdict {
                _ if is_untested => SearchEnd::Incomplete(Incomplete {
                    stop: control.stopped().or(Some(Stop::Signal)),
                    holds_to_term: None,
                }),
                Verdict::Holds if has_outgrown && !has_elected && !self.seeks_goal() => {
                    SearchEnd::Undecided("no election fits in bounds.entries: raise it".to_owned())
                }
                Verdict::Holds => SearchEnd::Exhausted,
                Verdict::Violated(found) if found.violation.property == UNDECIDED => {
                    SearchEnd::Undecided(found.violation.detail)
                }
                Verdict::Violated(found) => {
                    SearchEnd::Found(Box::new(Trace::of(&self.identity, cluster, &found.run)))
                }
                Verdict::Incomplete(incomplete) => SearchEnd::Incomplete(incomplete),
            },
            counts: outcome.counts,
            walks: outcome.walks,
            reductions: outcome.reductions,
            abandoned: outcome.abandoned,
            audit_time: outcome.audit_time,
            met_violation,
            failure: control.failure().map(str::to_owned),
        }
    }

    fn seeks_goal(&self) -> bool {
        let judge = &self.cluster.judge;
        !judge.goal.is_empty() || judge.sought.is_some()
    }

    /// With terms closed, a server may jump to the open term. A real one that cannot hear of the terms
    /// between must stand in them, which may pass `bounds.candidates`. The search may also have assumed
    /// messages and requests that nobody sent. So each milestone that the spec names counts only once a real run within the bounds has reached it. Random walks find most such
    /// runs, and a search finds the rest.
    fn confirm_milestones(
        &self,
        opening: &Run<Cluster>,
        outcome: &mut SearchOutcome<Cluster>,
        options: &Options,
        control: &Control,
    ) {
        let spec = self.spec();
        let may_have_jumped = outcome.has_assumed
            || spec.bounds.candidates.is_some()
                && outcome.reductions.contains(&Reduction::OneTermAtATime);
        let mut doubtful: Vec<_> = spec
            .expect
            .reaches
            .union(&spec.expect.avoids)
            .copied()
            .collect();
        doubtful.retain(|milestone| outcome.counts.coverage & milestone.mark() != 0);
        if !matches!(outcome.verdict, Verdict::Holds)
            || !may_have_jumped
            || self.seeks_goal()
            || doubtful.is_empty()
        {
            return;
        }
        let options = &mut Options {
            saving: None,
            resume: None,
            ..options.clone()
        };
        let mut confirmed = 0;
        let most = outcome.counts.states / STATES_PER_WALK + 1;
        for walks in [most.min(FIRST_WALKS), most].into_iter().dedup() {
            if doubtful
                .iter()
                .any(|milestone| confirmed & milestone.mark() == 0)
            {
                options.walks = Some(walks);
                let walked = simulate(self.cluster(), opening, options, control);
                confirmed |= walked.counts.coverage;
            }
        }
        for milestone in doubtful {
            if confirmed & milestone.mark() != 0 {
                continue;
            }
            let seeker = self.edited(|cluster| cluster.seek(&Goal::Milestones(vec![milestone])));
            match check(seeker.cluster(), opening, options, control).verdict {
                Verdict::Violated(found) => {
                    confirmed = found
                        .run
                        .steps
                        .iter()
                        .fold(confirmed, |bits, (_, step)| bits | step.coverage);
                }
                Verdict::Holds => outcome.counts.coverage &= !milestone.mark(),
                stopped @ Verdict::Incomplete(_) => {
                    outcome.verdict = stopped;
                    return;
                }
            }
        }
    }
}
