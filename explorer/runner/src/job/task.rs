//! Getting one spec or trace ready, so that bad input shows before any search begins.

use std::sync::Arc;
use std::time::Instant;

use raftcheck_engine::{Progress, Stop};
use raftcheck_spec::{Spec, Terms};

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
    /// A trace that has been replayed, or a spec that was given up before its search began.
    Done(Box<Report>),
}

impl Task {
    /// Starts any adapter, and plays a spec's script or replays a trace. All of those can hang, so the
    /// method's limits apply.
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
        let start = Instant::now();
        let play = |protocol: &Protocol, spec| {
            let model = protocol.build(spec)?;
            model.opening().map(|opening| (model, opening))
        };
        match within_limits(protocol, &source.name, &spec, method, play) {
            Ok(played) => {
                let (model, opening) = played.map_err(refuse)?;
                let job = Job::new(source.name.clone(), model, opening);
                Ok(Self::Search(Job {
                    time_spent: start.elapsed(),
                    ..job
                }))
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
        let spec = saved.spec.clone();
        let own_name = name.to_owned();
        let replay = move |protocol: &Protocol, spec| {
            let model = model_of_trace(protocol, &own_name, &saved)?;
            let mut report = Report::blank(&own_name, &spec, model.identity(), &Method::default());
            report.record_replay(&model, &saved);
            require_working(&own_name, &model).map(|()| Box::new(report))
        };
        within_limits(protocol, name, &spec, method, replay)
            .unwrap_or_else(Ok)
            .map(Self::Done)
    }
}

/// Gives the result of `work` on the protocol and the spec, or else the report of having given it up.
fn within_limits<R: Send + 'static>(
    protocol: &Protocol,
    name: &str,
    spec: &Spec,
    method: &Method,
    work: impl FnOnce(&Protocol, Spec) -> R + Send + 'static,
) -> Result<R, Box<Report>> {
    let control = Arc::default();
    let mut show_nothing = |_: &_| {};
    let mut watch = Watch::new(&control, method.limits, &mut show_nothing);
    let own_protocol = protocol.clone();
    let own_spec = spec.clone();
    watch
        .run(move |_| work(&own_protocol, own_spec))
        .map_err(|stop: Stop| {
            let mut report = Report::blank(name, spec, &protocol.identity, method);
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
    trace
        .require_replayable()
        .map_err(|cause| BadInput::new(name, cause))?;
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
    model
        .failure()
        .map_or(Ok(()), |failure| Err(BadInput::at_length(name, &failure)))
}
