//! `raftcheck replay`: run a trace on the plain handlers of this protocol.

use crate::args::ReplayArgs;
use crate::terminal;
use raftcheck_runner::BadInput;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::model::{Model, Protocol};
use raftcheck_runner::trace::Trace;

pub fn run(protocol: &Protocol, args: &ReplayArgs) -> Result<Exit, BadInput> {
    let saved = Trace::read(&args.trace)?;
    let name = args.trace.display().to_string();
    let model = model_of(protocol, &name, &saved)?;
    let replayed = model.replay(&saved.moves());
    trust(&name, &*model)?;
    terminal::say(&raftcheck_runner::text::replay(&saved, &replayed));
    Ok(if replayed.violation.is_some() { Exit::Failed } else { Exit::Ok })
}

/// The model on which the trace of this `name` is replayed.
pub fn model_of(
    protocol: &Protocol,
    name: &str,
    trace: &Trace,
) -> Result<Box<dyn Model>, BadInput> {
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

/// Fails if the model's adapter has.
pub fn trust(name: &str, model: &dyn Model) -> Result<(), BadInput> {
    model.failure().map_or(Ok(()), |failure| Err(BadInput::at_length(name, &failure)))
}
