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
mod editor;
mod guard;
mod library;
mod listing;
mod logs;
mod results;
mod search_state;
mod searches;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};

use library::{Content, Library};
use raftcheck_runner::BadInput;
use raftcheck_runner::export;
use raftcheck_runner::input::{BuiltInSpecs, Overrides, Source, SuiteItem};
use raftcheck_runner::job::{Job, Task};
use raftcheck_runner::method::Method;
use raftcheck_runner::model::{Adapters, Protocol};
use raftcheck_spec::Adapter;
use search_state::Question;
use searches::Searches;

/// How long a search may take, unless the method says otherwise.
const TIMEOUT: Duration = Duration::from_secs(600);

pub struct Explorer {
    protocol: Protocol,
    library: Library,
    /// The adapters that the files named when the explorer started.
    adapters: Vec<Adapter>,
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
        let adapters = library.adapters();
        if matches!(protocol.adapters, Adapters::Any) {
            protocol.adapters = Adapters::Only(adapters.clone());
        }
        method.limits.timeout.get_or_insert(TIMEOUT);
        let mut explorer = Self {
            searches: Searches::new(method, protocol.clone(), built_in),
            protocol,
            library,
            adapters,
            shell: String::new(),
        };
        explorer.shell = export::shell(&json!({ "open": explorer.first_address()? }));
        Ok(explorer)
    }

    /// What the page shows first. A bad trace is refused here, and a bad spec opens in the editor.
    fn first_address(&self) -> Result<Value, BadInput> {
        if self.library.is_folder() {
            return Ok(json!({}));
        }
        let name = self.library.only_name();
        let Content::Spec(source) = self.library.read(&name)? else {
            return Ok(json!({ "file": name }));
        };
        let started = self.prepare(&source).ok();
        Ok(
            match started.and_then(|job| self.searches.start(job, Question::Check).ok()) {
                Some(id) => json!({ "run": id.to_string(), "then": "open" }),
                None => json!({ "edit": name }),
            },
        )
    }

    /// Reads a spec and plays its script, as `raftcheck check` does before it searches.
    fn prepare(&self, source: &Source) -> Result<Job, BadInput> {
        let item = SuiteItem::Spec(source.clone());
        match Task::prepare(
            &self.protocol,
            item,
            &Overrides::default(),
            &self.searches.method,
        )? {
            Task::Search(job) => Ok(job),
            Task::Done(_) => Err(BadInput::new(
                &source.name,
                "its adapter or its script did not get going within the limits",
            )),
        }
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
