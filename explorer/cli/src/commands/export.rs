//! `raftcheck export`: a trace in another form.

use crate::args::ExportArgs;
use crate::terminal;
use raftcheck_runner::BadInput;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::trace::Trace;
use raftcheck_runner::{export, files};

pub fn run(protocol: &Protocol, args: &ExportArgs) -> Result<Exit, BadInput> {
    let text = export::export(protocol, &Trace::read(&args.trace)?, args.format)
        .map_err(|cause| BadInput::new(args.trace.display(), cause))?;
    match &args.out {
        Some(path) => files::write(path, &text)?,
        None => terminal::say(text.trim_end()),
    }
    Ok(Exit::Ok)
}
