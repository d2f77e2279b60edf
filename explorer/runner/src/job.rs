//! Checking one spec from start to finish: its search, the searches for its goals, and the report.

use std::sync::Arc;
use std::time::Duration;

use itertools::Itertools;
use raftcheck_engine::{self as engine, Capacity, Control, Options};
use raftcheck_properties::Property;
use raftcheck_raft::Goal;

use crate::method::{Engine, Method, Order};
use crate::model::{Model, SearchEnd};
use crate::report::{Circumstances, Report, Sought};
use crate::trace::SavedAction;
use crate::watch::{self, Sample};

pub struct Job {
    pub name: String,
    pub model: Box<dyn Model>,
    /// The steps after which the search starts.
    pub opening: Vec<SavedAction>,
}

/// How long a simulation lasts if nothing else ends it.
const SIMULATION_TIME: Duration = Duration::from_secs(60);

impl Job {
    pub fn check(
        &self,
        method: Method,
        control: &Arc<Control>,
        show: impl FnMut(&Sample),
    ) -> Report {
        let spec = &self.model.raft().spec;
        let (method, mut notes) = (self.adapt(method), self.model.raft().notes());
        let skips_invariants = !spec.invariants.is_empty()
            && !spec.checked_properties().contains(&Property::Invariants);
        notes.extend(skips_invariants.then(|| {
            "Its [invariants] were not checked, since expect.violates names the one property to check."
                .to_owned()
        }));
        let has_goals = !spec.goals.is_empty() || !spec.expect.goals.is_empty();
        let skips_goals = method.engine == Engine::Simulation && spec.bounds.walks.is_none();
        notes.extend(
            (has_goals && skips_goals)
                .then(|| "Its goals were not sought: set bounds.walks for that.".to_owned()),
        );
        let search = || {
            let searched =
                self.model.search(&self.opening, method.engine, &self.options(&method), control);
            let is_as_expected = match searched.ending {
                SearchEnd::Found(_) => spec.expect.violates.is_some(),
                SearchEnd::Undecided(_) => false,
                ref ending => !matches!(
                    ending,
                    SearchEnd::Incomplete(engine::Incomplete { stop: Some(_), .. })
                ),
            };
            let goals = spec
                .expect
                .goals
                .iter()
                .cloned()
                .map(Goal::Milestones)
                .chain(spec.goals.keys().cloned().map(Goal::Named));
            let goals = goals
                .filter(|_| is_as_expected && !skips_goals)
                .map(|goal| self.seek(goal, method.clone(), control, &mut notes));
            (searched, goals.collect_vec())
        };
        let ((searched, goals), usage) = watch::watch(control, method.limits, show, search);
        Report::of_search(
            &self.name,
            &*self.model,
            searched,
            Circumstances { method, usage, goals, notes },
        )
    }

    /// Looks for a run that reaches `goal`, and for nothing else.
    pub fn seek(
        &self,
        goal: Goal,
        method: Method,
        control: &Arc<Control>,
        notes: &mut Vec<String>,
    ) -> Sought {
        let method = Method { saving: None, resume: None, ..method };
        let (method, seeker) = (self.adapt(method), self.model.edited(&|raft| raft.seek(&goal)));
        notes.extend(seeker.raft().notes());
        Sought::new(
            goal,
            seeker.search(&self.opening, method.engine, &self.options(&method), control).ending,
        )
    }

    /// A spec with `bounds.walks` is always simulated, and a simulation always ends.
    fn adapt(&self, mut method: Method) -> Method {
        if self.model.raft().spec.bounds.walks.is_some() {
            method.engine = Engine::Simulation;
        } else if method.engine == Engine::Simulation {
            method.limits.timeout.get_or_insert(SIMULATION_TIME);
        }
        method
    }

    fn options(&self, method: &Method) -> Options {
        let defaults = Options::default();
        Options {
            order: match method.order {
                Order::Bfs => engine::Order::Bfs,
                Order::Dfs => engine::Order::Dfs,
            },
            threads: method.threads.map_or(defaults.threads, usize::from),
            reductions: if method.reduce { defaults.reductions } else { [].into() },
            fallback_terms: self.model.raft().spec.bounds.fallback_terms.into(),
            census: false,
            seed: method.seed,
            capacity: Capacity { memory: method.limits.memory, scratch: method.scratch.clone() },
            saving: method.saving.clone(),
            resume: method.resume.clone(),
            walks: self.model.raft().spec.bounds.walks,
        }
    }
}
