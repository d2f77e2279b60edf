//! `raftcheck replay`: run a trace on the plain handlers of this protocol.

use raftcheck_engine::trace::Run;
use raftcheck_raft::Raft;

use crate::args::ReplayArgs;
use crate::exit::Exit;
use crate::input::BadInput;
use crate::terminal;
use crate::trace::Trace;

pub fn run(args: &ReplayArgs) -> Result<Exit, BadInput> {
    let saved = Trace::read(&args.trace)?;
    let raft = Raft::new(saved.spec.clone());
    let replayed = Trace::of(&raft, &Run::replay(&raft, &saved.actions()));
    terminal::say(&terminal::replay(&saved, &replayed));
    Ok(if replayed.violation.is_some() { Exit::Failed } else { Exit::Ok })
}
