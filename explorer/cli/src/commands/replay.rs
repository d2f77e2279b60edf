//! `raftcheck replay`: run a trace on the plain handlers of this protocol.

use raftcheck_runner::exit::Exit;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::review::Review;
use raftcheck_runner::trace::Trace;
use raftcheck_runner::{BadInput, job, text};

use crate::args::ReplayArgs;
use crate::terminal;

pub fn run(protocol: &Protocol, args: &ReplayArgs) -> Result<Exit, BadInput> {
    let saved = Trace::read(&args.trace)?;
    let name = args.trace.display().to_string();
    let model = job::model_of_trace(protocol, &name, &saved)?;
    let replayed = model.replay(&saved.moves());
    let review = Review::of(&model, &saved.moves());
    job::require_working(&name, &model)?;
    terminal::say(&text::replay(&saved, &replayed, &review));
    Ok(if replayed.violation.is_some() {
        Exit::Failed
    } else {
        Exit::Ok
    })
}
