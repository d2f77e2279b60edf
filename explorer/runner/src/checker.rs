//! Checking one spec from Rust, as in a `#[test]`.

use std::fmt::Display;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use crate::BadInput;
use crate::input::{BuiltInSpecs, Overrides, Source, SuiteItem};
use crate::job::Task;
use crate::method::Method;
use crate::model::{Adapters, Protocol};
use crate::report::Report;

/// Checks specs as `raftcheck check` does, but prints nothing and writes no file.
///
/// A violation is no error: it is in the [`Report`]. Assert `report.ok`, which is true only if the
/// search finished and the spec did all that it expects.
#[derive(Clone)]
#[must_use]
pub struct Checker {
    protocol: Protocol,
    built_in: BuiltInSpecs,
    settings: Vec<String>,
    faults: Vec<String>,
    method: Method,
}

impl Checker {
    pub fn new(protocol: Protocol, built_in: BuiltInSpecs) -> Self {
        Self {
            protocol,
            built_in,
            settings: Vec::new(),
            faults: Vec::new(),
            method: Method::default(),
        }
    }

    /// Overrides a key of the spec, as `--set KEY=VALUE` does.
    pub fn set(mut self, key: &str, value: impl Display) -> Self {
        self.settings.push(format!("{key}={value}"));
        self
    }

    /// Switches a fault on, as `--fault NAME` does.
    pub fn fault(mut self, name: &str) -> Self {
        self.faults.push(name.to_owned());
        self
    }

    /// Ends a check as `incomplete` after this long.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.method.limits.timeout = Some(timeout);
        self
    }

    /// Searches on this many threads. The default, and 0, is one for each core.
    pub fn threads(mut self, threads: u16) -> Self {
        self.method.threads = Some(threads).filter(|&threads| threads > 0);
        self
    }

    /// Lets a spec or trace start the command that its `[adapter]` table names.
    pub fn allow_adapter(mut self) -> Self {
        self.protocol.adapters = Adapters::Any;
        self
    }

    /// Checks the spec at `path`, or the built-in spec of that name. A trace is replayed as a
    /// regression test, on the spec that it carries.
    pub fn check_file(&self, path: impl AsRef<Path>) -> Result<Report, BadInput> {
        self.check(SuiteItem::read(path.as_ref(), self.built_in)?)
    }

    /// Checks the spec that `toml` spells out.
    pub fn check_text(&self, toml: &str) -> Result<Report, BadInput> {
        self.check(SuiteItem::Spec(Source {
            name: "<text>".to_owned(),
            text: toml.to_owned(),
        }))
    }

    fn check(&self, item: SuiteItem) -> Result<Report, BadInput> {
        let overrides = Overrides::new(&self.settings, &self.faults)?;
        match Task::prepare(&self.protocol, item, &overrides, &self.method)? {
            Task::Done(report) => Ok(*report),
            Task::Search(job) => job.check(self.method.clone(), &Arc::default(), &mut |_| {}),
        }
    }
}
