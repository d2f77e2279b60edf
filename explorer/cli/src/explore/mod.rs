//! `raftcheck explore`: a web server for one person on one machine.

mod api;
mod guard;
mod library;
mod runs;

use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use crate::args::{ExploreArgs, Resources};
use crate::exit::Exit;
use crate::input::{self, BadInput, Overrides, Source};
use crate::job::Job;
use crate::model::{Adapters, Protocol};
use crate::trace::Trace;
use crate::{export, terminal};
use library::Library;
use runs::Runs;

const TIMEOUT: Duration = Duration::from_secs(600);

struct Explorer {
    protocol: Protocol,
    library: Library,
    runs: Runs,
    /// The page.
    shell: String,
}

pub fn run(mut protocol: Protocol, args: &ExploreArgs) -> Result<Exit, BadInput> {
    let (library, path) = (Library::open(&args.path)?, &args.path);
    // The page sends whole specs, so it is held to the commands that the files name now.
    if matches!(protocol.adapters, Adapters::Any) {
        protocol.adapters = Adapters::Only(library.adapters());
    }
    let resources =
        Resources { timeout: args.resources.timeout.or(Some(TIMEOUT)), ..args.resources };
    let runs = Runs::new(resources.into());
    let busy = |error| {
        BadInput::new(
            format!("--port {}", args.port),
            format!("cannot listen there ({error}): pick another port, or leave it out"),
        )
    };
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, args.port)).map_err(busy)?;

    // A file that is bad is refused here, and not in the browser.
    let open = if path.is_dir() {
        json!({})
    } else if input::is_trace(path) {
        Trace::read(path)?;
        json!({ "file": library.name_of(path) })
    } else {
        let (model, opening) =
            input::prepare(&protocol, &Source::named(path)?, &Overrides::default())?;
        let id = runs
            .start(Job { name: library.name_of(path), model, opening }, None)
            .expect("nothing runs yet");
        json!({ "run": id.to_string(), "then": "open" })
    };
    let explorer = Arc::new(Explorer {
        protocol,
        library,
        runs,
        shell: export::shell(&json!({ "open": open })),
    });

    let serve = async {
        let address = listener.local_addr()?;
        listener.set_nonblocking(true)?;
        let (listener, url) =
            (tokio::net::TcpListener::from_std(listener)?, format!("http://{address}/"));
        terminal::say(&format!("Exploring at {url} until Ctrl-C."));
        if !args.no_open && open::that_detached(&url).is_err() {
            terminal::warn("No browser could be started: open that address in one.");
        }
        axum::serve(listener, guard::guarded(api::routes(explorer))).await
    };
    let served = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .and_then(|runtime| runtime.block_on(serve));
    served.map(|()| Exit::Ok).map_err(busy)
}
