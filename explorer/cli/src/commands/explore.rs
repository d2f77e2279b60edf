//! `raftcheck explore`: the explorer in a browser.

use raftcheck_runner::BadInput;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::input::BuiltInSpecs;
use raftcheck_runner::model::Protocol;
use raftcheck_web::Explorer;

use crate::args::ExploreArgs;
use crate::terminal;

pub fn run(
    protocol: Protocol,
    built_in: BuiltInSpecs,
    args: &ExploreArgs,
) -> Result<Exit, BadInput> {
    let busy = |error| {
        BadInput::new(
            format!("--port {}", args.port),
            format!("cannot listen there ({error}): pick another port, or leave it out"),
        )
    };
    let listener = raftcheck_web::listen(args.port).map_err(busy)?;
    let explorer = Explorer::new(protocol, built_in, &args.path, args.resources.method())?;
    let url = format!("http://{}/", listener.local_addr().map_err(busy)?);
    terminal::say(&format!("Exploring at {url} until Ctrl-C."));
    if !args.no_open && open::that_detached(&url).is_err() {
        terminal::warn("No browser could be started: open that address in one.");
    }
    explorer.serve(listener).map_err(busy)?;
    Ok(Exit::Ok)
}
