//! Joining the reports of a suite's shards, as if one run had checked it all.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::Deserialize;

use super::Suite;
use crate::exit::Exit;
use crate::gate::Gate;
use crate::model::Protocol;
use crate::output::RESULTS;
use crate::report::Report;
use crate::shard::ShardManifest;
use crate::trace::Trace;
use crate::{BadInput, files};

/// The part of a shard's results.json that a merge reads.
#[derive(Deserialize)]
struct ShardResults {
    finished: Option<bool>,
    results: Vec<Report>,
    bad_input: Vec<String>,
    shard: Option<ShardManifest>,
}

/// What the shards of one suite have reported.
#[derive(Default)]
pub struct Shards {
    manifests: Vec<ShardManifest>,
    reports: Vec<Report>,
    bad_input: Vec<String>,
    /// A sentence for each folder that holds no finished run.
    missing: Vec<String>,
}

impl Shards {
    /// Reads each shard's output folder. It fails if they do not belong together.
    pub fn read(protocol: &Protocol, folders: &[PathBuf]) -> Result<Self, BadInput> {
        let mut shards = Self::default();
        folders
            .iter()
            .try_for_each(|folder| shards.read_one(protocol, folder))?;
        Ok(shards)
    }

    fn read_one(&mut self, protocol: &Protocol, folder: &Path) -> Result<(), BadInput> {
        let path = folder.join(RESULTS);
        if !path.exists() {
            self.missing
                .push(format!("{} has no {RESULTS}.", folder.display()));
            return Ok(());
        }
        let saved: ShardResults = files::read_json(&path, "report", files::MAX_OUTPUT)?;
        if saved.finished == Some(false) {
            self.missing.push(format!(
                "The check in {} has not finished.",
                folder.display()
            ));
            return Ok(());
        }
        let bad = |cause: &str| Err(BadInput::new(path.display(), cause));
        let Some(manifest) = saved.shard else {
            return bad("it is not of a run with --shard");
        };
        let is_alike = |other: &ShardManifest| {
            other.shard.of == manifest.shard.of && other.suite == manifest.suite
        };
        if !self.manifests.iter().all(is_alike) {
            return bad("it is a shard of another suite, or of another split");
        } else if self
            .manifests
            .iter()
            .any(|other| other.shard == manifest.shard)
        {
            return bad("that shard is given twice");
        } else if saved
            .results
            .iter()
            .any(|report| report.protocol.digest != protocol.identity.digest)
        {
            return bad("it checked another build of the protocol");
        }
        for report in saved.results {
            self.reports.push(with_traces(report, folder)?);
        }
        self.manifests.push(manifest);
        self.bad_input.extend(saved.bad_input);
        Ok(())
    }
}

impl Suite<'_> {
    pub fn merge(mut self, shards: Shards) -> Result<Exit, BadInput> {
        let Shards {
            manifests,
            mut reports,
            bad_input,
            missing,
        } = shards;
        self.failures.extend(missing);
        let total = manifests.first().map_or(0, |manifest| manifest.shard.of);
        for number in 1..=total {
            if manifests
                .iter()
                .all(|manifest| manifest.shard.number != number)
            {
                self.failures
                    .push(format!("Shard {number}/{total} is missing."));
            }
        }
        self.failures.extend(
            manifests
                .iter()
                .flat_map(|manifest| manifest.failures.clone())
                .unique(),
        );
        for error in bad_input.into_iter().unique() {
            let (place, cause) = error.split_once(": ").unwrap_or(("a shard", &error));
            self.refuse(BadInput::at_length(place, cause));
        }
        for name in manifests
            .first()
            .into_iter()
            .flat_map(|manifest| &manifest.suite)
        {
            match reports.iter().position(|report| report.spec == *name) {
                Some(place) => self.add(reports.remove(place), false),
                None => self.failures.push(format!("No shard has checked {name}.")),
            }
        }
        if !self.failures.is_empty() {
            self.gate.get_or_insert_with(Gate::bare);
        }
        self.finish()
    }
}

/// A shard's folder may have moved, so a trace is found by its name alone.
fn with_traces(mut report: Report, folder: &Path) -> Result<Report, BadInput> {
    let read = |path: &String| {
        Trace::read(&folder.join(path.rsplit(['/', '\\']).next().unwrap_or_default()))
    };
    report.trace = report
        .violation
        .as_ref()
        .and_then(|found| found.trace.as_ref())
        .map(read)
        .transpose()?;
    for goal in &mut report.goals {
        goal.run = goal.trace.as_ref().map(read).transpose()?;
    }
    Ok(report)
}
