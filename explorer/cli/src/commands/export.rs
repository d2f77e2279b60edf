//! `raftcheck export`: a trace in another form.

use raftcheck_runner::exit::Exit;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::trace::Trace;
use raftcheck_runner::{BadInput, export, files};

use crate::args::ExportArgs;
use crate::terminal;

pub fn run(protocol: &Protocol, args: &ExportArgs) -> Result<Exit, BadInput> {
    let text = export::export(protocol, &Trace::read(&args.trace)?, args.format)
        .map_err(|cause| BadInput::new(args.trace.display(), cause))?;
    let Some(path) = &args.out else {
        terminal::say(text.trim_end());
        return Ok(Exit::Ok);
    };
    if !files::may_replace(path, |old| old == text || args.format.is_export(old)) {
        let cause = "the export would replace it, and it is no earlier export in this format: remove it, or choose another --out";
        return Err(BadInput::new(path.display(), cause));
    }
    files::write(path, &text)?;
    Ok(Exit::Ok)
}
