//! The gate: all that the baseline verified must be verified still.

mod baseline;
mod summary;
mod weaker;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use raftcheck_spec::Spec;
use serde::Serialize;

use baseline::BaselineEntry;
pub use baseline::{Baseline, key};
pub use weaker::uncovered_keys;

use crate::BadInput;
use crate::escape::count;
use crate::report::Report;

pub struct Gate {
    path: PathBuf,
    baseline: Baseline,
    accept: bool,
    /// Another baseline to report the changes from.
    compare: Option<Baseline>,
}

/// What the gate makes of a whole run.
#[derive(Debug, Serialize)]
pub struct GateVerdict {
    pub passed: bool,
    pub accepted: bool,
    /// The failures that belong to no one report.
    pub failures: Vec<String>,
    /// What differs from before, and does not fail the gate.
    pub changes: Vec<String>,
    /// What this run verified.
    #[serde(skip)]
    pub verified: Baseline,
}

impl GateVerdict {
    pub fn in_words(&self) -> &'static str {
        match self {
            Self { accepted: true, .. } => "The baseline is rewritten.",
            Self { passed: true, .. } => "The gate passes.",
            _ => "The gate fails.",
        }
    }
}

impl Gate {
    /// With `accept`, a run that passes rewrites the baseline at `path`. `compare` is another baseline
    /// to report the changes from.
    pub fn open(path: &Path, accept: bool, compare: Option<&Path>) -> Result<Self, BadInput> {
        let baseline = match path.exists() {
            true => Baseline::read(path)?,
            false if accept => Baseline::of(&[]),
            false => {
                return Err(BadInput::new(
                    path.display(),
                    "there is no such baseline: write one by adding --accept",
                ));
            }
        };
        let compare = compare.map(Baseline::read).transpose()?;
        Ok(Self {
            path: path.to_owned(),
            baseline,
            accept,
            compare,
        })
    }

    /// A gate with no baseline, which asks only that each spec does what it expects.
    pub fn bare() -> Self {
        Self {
            path: PathBuf::new(),
            baseline: Baseline::of(&[]),
            accept: false,
            compare: None,
        }
    }

    /// The files that make up the baseline, which only accepting may change.
    pub fn files(&self) -> [PathBuf; 2] {
        [self.path.clone(), self.path.with_extension("md")]
    }

    /// Whether the baseline has exactly this spec under this name.
    pub fn has(&self, name: &str, spec: &Spec) -> bool {
        self.baseline
            .specs
            .get(&key(name))
            .is_some_and(|entry| entry.spec == *spec)
    }

    /// How many states the spec of this name had. A new one counts as small.
    pub fn size_of(&self, name: &str) -> u64 {
        self.baseline
            .specs
            .get(&key(name))
            .map_or(0, |entry| entry.states)
    }

    /// Fails a result that verifies less than the baseline did.
    pub fn hold(&self, report: &mut Report) {
        if let Some(old) = self
            .baseline
            .specs
            .get(&key(&report.spec))
            .filter(|_| !self.accept)
        {
            let losses = weaker::losses(old, &BaselineEntry::of(report));
            report.unmet = std::mem::take(&mut report.unmet)
                .into_iter()
                .chain(losses)
                .unique()
                .collect();
            report.ok &= report.unmet.is_empty();
        }
    }

    /// Judges a run, in which `refused` specs were bad input, and accepts it if asked to. The specs
    /// `elsewhere` are other shards'. The run is known to have these `failures`.
    pub fn close(
        mut self,
        reports: &[Report],
        refused: usize,
        elsewhere: &[String],
        mut failures: Vec<String>,
    ) -> Result<GateVerdict, BadInput> {
        let verified = Baseline::of(reports);
        for name in elsewhere.iter().map(|name| key(name)) {
            self.baseline.specs.remove(&name);
            self.compare
                .iter_mut()
                .for_each(|compare| drop(compare.specs.remove(&name)));
        }
        if !self.accept {
            failures.extend(gone(&self.baseline, &verified));
        }
        let passed = failures.is_empty() && refused == 0 && reports.iter().all(|report| report.ok);
        if self.accept && passed {
            verified.write(&self.path)?;
        } else if self.accept {
            failures.push(
                "The baseline is left as it was, because not every spec did what it expects."
                    .to_owned(),
            );
        }
        // A loss that the gate has let through, or never saw, is the change that matters most.
        let with_losses = self.accept || self.compare.is_some();
        let changes = changes(
            self.compare.as_ref().unwrap_or(&self.baseline),
            &verified,
            with_losses,
        );
        Ok(GateVerdict {
            passed,
            accepted: self.accept && passed,
            failures,
            changes,
            verified,
        })
    }
}

fn gone<'a>(old: &'a Baseline, new: &'a Baseline) -> impl Iterator<Item = String> + 'a {
    old.specs
        .keys()
        .filter(|name| !new.specs.contains_key(*name))
        .map(|name| format!("{name} is in the baseline and was not checked."))
}

fn changes(old: &Baseline, new: &Baseline, with_losses: bool) -> Vec<String> {
    let of_spec = |(name, now): (&String, &BaselineEntry)| {
        let Some(then) = old.specs.get(name) else {
            return vec![format!("{name} is new.")];
        };
        let states = (then.states != now.states)
            .then(|| format!("{} states, now {}.", count(then.states), count(now.states)));
        let losses = if with_losses {
            weaker::losses(then, now)
        } else {
            Vec::new()
        };
        states
            .into_iter()
            .chain(losses)
            .map(|change| format!("{name}: {change}"))
            .collect_vec()
    };
    new.specs
        .iter()
        .flat_map(of_spec)
        .chain(gone(old, new).filter(|_| with_losses))
        .collect()
}
