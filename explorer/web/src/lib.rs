//! The explorer: a web server for one person on one machine.

mod api;
mod guard;
mod library;
mod runs;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use library::Library;
use raftcheck_runner::BadInput;
use raftcheck_runner::export;
use raftcheck_runner::input::{self, BuiltInSpecs, Overrides, Source};
use raftcheck_runner::job::Job;
use raftcheck_runner::method::Method;
use raftcheck_runner::model::{Adapters, Protocol};
use raftcheck_runner::trace::Trace;
use runs::Runs;

const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Explorer {
    protocol: Protocol,
    library: Library,
    runs: Runs,
    /// The page.
    shell: String,
}

/// Opens a port that only this machine can reach. Port 0 is any free one.
pub fn listen(port: u16) -> io::Result<TcpListener> {
    TcpListener::bind((Ipv4Addr::LOCALHOST, port))
}

impl Explorer {
    /// An explorer of the spec, trace or folder at `path`. A spec's check starts at once.
    pub fn new(
        mut protocol: Protocol,
        built_in: BuiltInSpecs,
        path: &Path,
        mut method: Method,
    ) -> Result<Self, BadInput> {
        let library = Library::open(path, built_in)?;
        // The page sends whole specs, so it is held to the commands that the files name now.
        if matches!(protocol.adapters, Adapters::Any) {
            protocol.adapters = Adapters::Only(library.adapters());
        }
        method.limits.timeout.get_or_insert(TIMEOUT);
        let runs = Runs::new(method);

        // A file that is bad is refused here, and not in the browser.
        let open = if path.is_dir() {
            json!({})
        } else if input::is_trace(path) {
            Trace::read(path)?;
            json!({ "file": library.name_of(path) })
        } else {
            let (model, opening) =
                input::prepare(&protocol, &Source::named(path, built_in)?, &Overrides::default())?;
            let id = runs
                .start(Job { name: library.name_of(path), model, opening }, None)
                .expect("nothing runs yet");
            json!({ "run": id.to_string(), "then": "open" })
        };
        Ok(Self { protocol, library, runs, shell: export::shell(&json!({ "open": open })) })
    }

    /// Answers requests until the process ends.
    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
            let listener = tokio::net::TcpListener::from_std(listener)?;
            axum::serve(listener, guard::guarded(api::routes(Arc::new(self)))).await
        })
    }
}
