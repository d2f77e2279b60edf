//! Getting one spec or trace ready, so that bad input shows before any search begins.

use std::sync::Arc;

use raftcheck_engine::{Progress, Stop};
use raftcheck_spec::Terms;

use super::Job;
use super::watch::Watch;
use crate::BadInput;
use crate::input::{self, Overrides, Source, SuiteItem};
use crate::method::{Engine, Method};
use crate::model::{Model, Protocol};
use crate::report::Report;
use crate::trace::Trace;

pub enum Task {
    Search(Job),
    /// A trace that has been replayed, or a spec whose script did not end in time.
    Done(Box<Report>),
}

impl Task {
    /// Plays a spec's script, or replays a trace. Both call handlers, so the method's limits apply.
    pub fn prepare(
        protocol: &Protocol,
        item: SuiteItem,
        overrides: &Overrides,
        method: &Method,
    ) -> Result<Self, BadInput> {
        match item {
            SuiteItem::Spec(source) => Self::of_spec(protocol, &source, overrides, method),
            SuiteItem::Trace(name, saved) => Self::of_trace(protocol, &name, *saved, method),
        }
    }

    pub fn name(&self) -> &str {
        match self {
            Self::Search(job) => &job.name,
            Self::Done(report) => &report.spec,
        }
    }

    fn of_spec(
        protocol: &Protocol,
        source: &Source,
        overrides: &Overrides,
        method: &Method,
    ) -> Result<Self, BadInput> {
        let refuse = |invalid| input::locate_invalid(source, overrides, invalid);
        let spec = input::load(source, overrides)?;
        if spec.bounds.terms == Terms::Unbounded {
            require_reductions(&source.name, method)?;
        }
        let model: Model = protocol.build(spec).map_err(refuse)?.into();
        match within_limits(&source.name, &model, method, |model| model.opening()) {
            Ok(opening) => {
                Ok(Self::Search(Job::new(source.name.clone(), model, opening.map_err(refuse)?)))
            }
            Err(given_up) => Ok(Self::Done(given_up)),
        }
    }

    fn of_trace(
        protocol: &Protocol,
        name: &str,
        saved: Trace,
        method: &Method,
    ) -> Result<Self, BadInput> {
        let model: Model = model_of_trace(protocol, name, &saved)?.into();
        let mut report = Box::new(Report::blank(name, &model, &Method::default()));
        let replay = move |model: &Model| {
            report.record_replay(model, &saved);
            report
        };
        let (Ok(report) | Err(report)) = within_limits(name, &model, method, replay);
        require_working(name, &model)?;
        Ok(Self::Done(report))
    }
}

/// Gives the result of `work`, or else the report of having given it up.
fn within_limits<R: Send + 'static>(
    name: &str,
    model: &Model,
    method: &Method,
    work: impl FnOnce(&Model) -> R + Send + 'static,
) -> Result<R, Box<Report>> {
    let control = Arc::default();
    let mut show_nothing = |_: &_| {};
    let mut watch = Watch::new(&control, method.limits, &mut show_nothing);
    let shared = model.clone();
    watch.run(move |_| work(&shared)).map_err(|stop: Stop| {
        let mut report = Report::blank(name, model, method);
        report.record_given_up(stop, Progress::default());
        report.conclude(watch.usage());
        Box::new(report)
    })
}

fn require_reductions(name: &str, method: &Method) -> Result<(), BadInput> {
    let flag = match method.engine {
        Engine::Stateright => "--engine stateright",
        Engine::Fast if !method.reduce => "--no-reduce",
        Engine::Fast | Engine::Simulation => return Ok(()),
    };
    let cause = format!(
        "unbounded terms need a reduction, which {flag} rules out: add a bound, as in --set bounds.terms=2"
    );
    Err(BadInput::new(name, cause))
}

/// The model on which the trace of this `name` is replayed.
pub fn model_of_trace(protocol: &Protocol, name: &str, trace: &Trace) -> Result<Model, BadInput> {
    protocol.build(trace.spec.clone()).map_err(|invalid| {
        if trace.spec.adapter.is_some() {
            return BadInput::at_length(name, &invalid.to_string());
        }
        BadInput::new(
            name,
            format!(
                "it is a trace of `{}`, and its spec does not fit `{}`: {invalid}",
                trace.protocol.name, protocol.identity.name
            ),
        )
    })
}

/// Fails if the model's adapter has failed, since nothing that it has said can then be used.
pub fn require_working(name: &str, model: &Model) -> Result<(), BadInput> {
    model.failure().map_or(Ok(()), |failure| Err(BadInput::at_length(name, &failure)))
}
