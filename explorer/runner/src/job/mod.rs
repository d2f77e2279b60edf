//! Checking one spec from start to finish: its search, the searches for its goals, and the report.
//! The command line, the explorer and [`Checker`](crate::Checker) all reach their verdicts here.

mod task;
mod watch;

use std::sync::Arc;
use std::time::Duration;

use raftcheck_cluster::Goal;
use raftcheck_engine::{self as engine, Capacity, Control, Options, Stop};
use raftcheck_spec::Spec;

pub use task::{Task, model_of_trace, require_working};
pub use watch::Sample;

use crate::BadInput;
use crate::method::{Engine, Method, Order};
use crate::model::{Model, Searched};
use crate::report::{GoalResult, Report};
use crate::trace::SavedAction;
use watch::Watch;

/// How long a simulation lasts if nothing else ends it.
const SIMULATION_TIME: Duration = Duration::from_secs(60);

/// One spec that is ready to be searched.
pub struct Job {
    pub name: String,
    pub model: Model,
    /// The steps after which the search starts.
    pub opening: Vec<SavedAction>,
    /// What the report should say besides what the search finds.
    pub notes: Vec<String>,
    /// The time that has gone into the spec before its search, which counts against the timeout.
    pub time_spent: Duration,
}

impl Job {
    pub fn new(name: String, model: Model, opening: Vec<SavedAction>) -> Self {
        Self {
            name,
            model,
            opening,
            notes: Vec::new(),
            time_spent: Duration::ZERO,
        }
    }

    pub fn spec(&self) -> &Spec {
        self.model.spec()
    }

    /// Searches for a violation, and then for each of the spec's goals. `control` can stop it from
    /// another thread, and `show` is called many times a second. It fails if the spec's adapter does.
    pub fn check(
        &self,
        method: Method,
        control: &Arc<Control>,
        show: &mut dyn FnMut(&Sample),
    ) -> Result<Report, BadInput> {
        let method = self.adapt(method);
        let mut watch = Watch::new(control, method.limits, show);
        let mut report = Report::blank(&self.name, self.spec(), self.model.identity(), &method);
        report.notes = self.notes_before_search(&method);
        match self.search(self.model.clone(), &method, &mut watch) {
            Ok(searched) => report.record_search(searched),
            Err(stop) => report.record_given_up(stop, watch.control().progress()),
        }
        if report.may_seek_goals() && !self.skips_goals(&method) {
            for goal in self.goals() {
                let result = self.search_for(goal, &method, &mut watch, &mut report.notes);
                let was_given_up = result.incomplete.as_ref().is_some_and(|why| why.given_up);
                report.goals.push(result);
                if was_given_up {
                    break;
                }
            }
        }
        report.conclude(watch.usage());
        require_working(&self.name, &self.model)?;
        Ok(report)
    }

    /// Looks for a run that reaches `goal`, and for nothing else. It also gives its notes.
    pub fn seek(
        &self,
        goal: Goal,
        method: Method,
        control: &Arc<Control>,
        show: &mut dyn FnMut(&Sample),
    ) -> Result<(GoalResult, Vec<String>), BadInput> {
        let method = self.adapt(method);
        let mut watch = Watch::new(control, method.limits, show);
        let mut notes = Vec::new();
        let result = self.search_for(goal, &method, &mut watch, &mut notes);
        require_working(&self.name, &self.model)?;
        Ok((result, notes))
    }

    fn goals(&self) -> impl Iterator<Item = Goal> {
        let milestones = self
            .spec()
            .expect
            .goals
            .iter()
            .cloned()
            .map(Goal::Milestones);
        milestones.chain(self.spec().sought_goals().cloned().map(Goal::Named))
    }

    /// A simulation that only time ends has no time left for goals.
    fn skips_goals(&self, method: &Method) -> bool {
        method.engine == Engine::Simulation && self.spec().bounds.walks.is_none()
    }

    fn notes_before_search(&self, method: &Method) -> Vec<String> {
        let spec = self.spec();
        let mut notes = [self.notes.clone(), self.model.cluster().notes()].concat();
        notes.extend(self.model.script_difference());
        let checked = spec.checked_properties();
        let unchecked = spec.own_properties().filter(|own| !checked.contains(own));
        notes.extend(unchecked.map(|table| {
            format!("Its [{table}] were not checked, since expect.violates names the one property to check.")
        }));
        if self.skips_goals(method) && self.goals().next().is_some() {
            notes.push("Its goals were not sought: set bounds.walks for that.".to_owned());
        }
        notes
    }

    fn search_for(
        &self,
        goal: Goal,
        method: &Method,
        watch: &mut Watch,
        notes: &mut Vec<String>,
    ) -> GoalResult {
        let method = Method {
            saving: None,
            resume: None,
            ..method.clone()
        };
        let seeker = self.model.edited(|cluster| cluster.seek(&goal));
        notes.extend(seeker.cluster().notes());
        match self.search(seeker, &method, watch) {
            Ok(searched) => GoalResult::of_search(goal, searched, &self.model, method.engine),
            Err(stop) => GoalResult::given_up(goal, stop),
        }
    }

    fn search(&self, model: Model, method: &Method, watch: &mut Watch) -> Result<Searched, Stop> {
        let opening = self.opening.clone();
        let engine = method.engine;
        let options = self.options(method);
        watch.run(move |control| model.search(&opening, engine, &options, control))
    }

    /// Fits the method to this job: a spec with `bounds.walks` is always simulated, a simulation always
    /// ends, and time that is spent is gone.
    fn adapt(&self, mut method: Method) -> Method {
        if self.spec().bounds.walks.is_some() {
            method.engine = Engine::Simulation;
        } else if method.engine == Engine::Simulation {
            method.limits.timeout.get_or_insert(SIMULATION_TIME);
        }
        method.limits.timeout = method
            .limits
            .timeout
            .map(|whole| whole.saturating_sub(self.time_spent));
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
            reductions: if method.reduce {
                defaults.reductions
            } else {
                [].into()
            },
            fallback_terms: self.spec().bounds.fallback_terms.into(),
            census: false,
            seed: method.seed,
            capacity: Capacity {
                memory: method.limits.memory,
                scratch: method.scratch.clone(),
            },
            saving: method.saving.clone(),
            resume: method.resume.clone(),
            walks: self.spec().bounds.walks,
        }
    }
}
