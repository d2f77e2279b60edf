//! `raftcheck export`: a trace in another form.

use crate::args::ExportArgs;
use crate::exit::Exit;
use crate::input::BadInput;
use crate::model::Protocol;
use crate::trace::Trace;
use crate::{export, files, terminal};

pub fn run(protocol: &Protocol, args: &ExportArgs) -> Result<Exit, BadInput> {
    let text = export::export(protocol, &Trace::read(&args.trace)?, args.format)
        .map_err(|cause| BadInput::new(args.trace.display(), cause))?;
    match &args.out {
        Some(path) => files::write(path, &text)?,
        None => terminal::say(text.trim_end()),
    }
    Ok(Exit::Ok)
}
