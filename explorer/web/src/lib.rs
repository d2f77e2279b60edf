//! The explorer: a web server for one person on one machine. It serves the page of
//! `raftcheck-page`, and answers that page's questions with [`raftcheck_runner`].
//!
//! ```
//! use std::io::{Read, Write};
//!
//! use raftcheck_web::Explorer;
//!
//! let specs = raftcheck::BUILT_IN_SPECS;
//! let explorer = Explorer::new(raftcheck::protocol(), specs, ".".as_ref(), Default::default())?;
//! let listener = raftcheck_web::listen(0)?;
//! let mut browser = std::net::TcpStream::connect(listener.local_addr()?)?;
//! std::thread::spawn(|| explorer.serve(listener));
//!
//! browser.write_all(b"GET / HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n")?;
//! let mut page = String::new();
//! browser.read_to_string(&mut page)?;
//! assert!(page.contains("<title>raftcheck</title>"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod api;
mod guard;
mod library;
mod search_state;
mod searches;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::json;

use library::Library;
use raftcheck_runner::BadInput;
use raftcheck_runner::export;
use raftcheck_runner::input::{self, BuiltInSpecs, Overrides, Source, SuiteItem};
use raftcheck_runner::job::Task;
use raftcheck_runner::method::Method;
use raftcheck_runner::model::{Adapters, Protocol};
use raftcheck_runner::trace::Trace;
use searches::Searches;

/// How long a search may take, unless the method says otherwise.
const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Explorer {
    protocol: Protocol,
    library: Library,
    searches: Searches,
    /// The HTML of the page.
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
        let searches = Searches::new(method.clone());

        // A file that is bad is refused here, and not in the browser.
        let open = if path.is_dir() {
            json!({})
        } else if input::is_trace(path) {
            Trace::read(path)?;
            json!({ "file": library.name_of(path) })
        } else {
            let source = SuiteItem::Spec(Source::named(path, built_in)?);
            let Task::Search(mut job) =
                Task::prepare(&protocol, source, &Overrides::default(), &method)?
            else {
                return Err(BadInput::new(
                    path.display(),
                    "its adapter or its script did not get going within the limits",
                ));
            };
            job.name = library.name_of(path);
            let spec = job.spec().clone();
            let id = searches
                .start(job, spec, None)
                .expect("no other search has begun");
            json!({ "run": id.to_string(), "then": "open" })
        };
        Ok(Self {
            protocol,
            library,
            searches,
            shell: export::shell(&json!({ "open": open })),
        })
    }

    /// Answers requests until the process ends.
    pub fn serve(self, listener: TcpListener) -> io::Result<()> {
        listener.set_nonblocking(true)?;
        tokio::runtime::Builder::new_current_thread()
            .enable_all()
            .build()?
            .block_on(async {
                let listener = tokio::net::TcpListener::from_std(listener)?;
                axum::serve(listener, guard::guarded(api::routes(Arc::new(self)))).await
            })
    }
}
