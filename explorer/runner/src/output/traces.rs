//! The traces under `--out`.
//!
//! A trace that a check wrote looks just like one that the user keeps as a regression test. So a hidden
//! manifest in the folder lists the former, each with its spec and a digest. A check replaces or removes
//! a trace only if it is listed for the same spec, and has not changed since.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, OpenOptions};
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::export::{self, Format};
use crate::model::Protocol;
use crate::report::{Reason, Report, Verdict};
use crate::trace::{self, Trace};
use crate::{BadInput, files, gate};

const MANIFEST: &str = ".raftcheck-traces.json";

/// The traces that checks have written, by file name.
type Manifest = BTreeMap<String, Origin>;

#[derive(Serialize, Deserialize)]
struct Origin {
    /// The spec whose check wrote the trace, named as in a baseline.
    spec: String,
    digest: String,
}

pub(crate) struct TraceFiles {
    folder: PathBuf,
    /// The file names of the traces that this command has read or written, which it must leave alone.
    in_use: HashSet<String>,
}

impl TraceFiles {
    pub fn new(folder: &Path) -> Self {
        Self {
            folder: folder.to_owned(),
            in_use: HashSet::new(),
        }
    }

    /// Starts a manifest for a folder that has none, from the traces that its `results` name.
    pub fn adopt_those_in(&self, results: &Path) -> Result<(), BadInput> {
        #[derive(Deserialize)]
        struct Listed {
            results: Vec<Report>,
        }
        if self.folder.join(MANIFEST).exists() {
            return Ok(());
        }
        let listed = files::read_json::<Listed>(results, "report", files::MAX_OUTPUT);
        let mut adopted = Manifest::new();
        for report in listed.map(|listed| listed.results).unwrap_or_default() {
            let of_violation = report.violation.iter().map(|violation| &violation.trace);
            let of_goals = report.goals.iter().map(|goal| &goal.trace);
            for name in of_violation
                .chain(of_goals)
                .flatten()
                .map(|path| file_name(path.as_ref()))
            {
                let path = self.folder.join(&name);
                let is_its_own =
                    Trace::read(&path).is_ok_and(|trace| trace.spec == report.resolved_spec);
                if let Some(digest) = digest_of(&path).filter(|_| is_its_own) {
                    adopted.insert(
                        name,
                        Origin {
                            spec: gate::key(&report.spec),
                            digest,
                        },
                    );
                }
            }
        }
        if adopted.is_empty() {
            return Ok(());
        }
        self.edit_manifest(|_, manifest| {
            manifest.extend(adopted);
            Ok(())
        })
    }

    /// Keeps a trace that this command reads from being replaced by one that it writes.
    pub fn spare(&mut self, trace: &Path) {
        self.in_use.extend(self.name_here(trace));
    }

    /// The spec whose check wrote the trace at `path` into this folder, if one did.
    pub fn spec_behind(&self, path: &Path) -> Option<String> {
        let name = self.name_here(path)?;
        let manifest = fs::read(self.folder.join(MANIFEST)).ok()?;
        let origin = serde_json::from_slice::<Manifest>(&manifest)
            .ok()?
            .remove(&name)?;
        (Some(origin.digest) == digest_of(path)).then_some(origin.spec)
    }

    /// Writes each of a report's runs as a trace and as a page, and notes the trace's path in the
    /// report. If the spec now has a verdict, its earlier traces are out of date, and are removed.
    pub fn write(&mut self, protocol: &Protocol, report: &mut Report) -> Result<(), BadInput> {
        if report.traces_mut().next().is_none() && !self.folder.join(MANIFEST).exists() {
            return Ok(());
        }
        let spec = gate::key(&report.spec);
        let stem = stem_for(&report.spec);
        let supersedes = report.verdict != Verdict::Incomplete || report.ended_by(Reason::Replay);
        let mut written = Vec::new();
        let result = self.edit_manifest(|this, manifest| {
            for (trace, noted_path) in report.traces_mut() {
                let stem = if trace.goal.is_some() {
                    format!("{stem}-goal")
                } else {
                    stem.clone()
                };
                let name = files::numbered(&stem)
                    .map(|stem| stem + trace::ENDING)
                    .find(|name| !written.contains(name) && this.is_free_for(&spec, name, manifest))
                    .expect("some number is free");
                let path = this.folder.join(&name);
                let text = files::json(trace);
                files::write(&path, &text)?;
                manifest.insert(
                    name.clone(),
                    Origin {
                        spec: spec.clone(),
                        digest: files::digest(text),
                    },
                );
                written.push(name);
                files::write(&page_of(&path), &export::html(protocol, trace))?;
                *noted_path = Some(path.display().to_string());
            }
            if supersedes {
                this.remove_earlier(&spec, &written, manifest)?;
            }
            Ok(())
        });
        self.in_use.extend(written);
        result
    }

    fn remove_earlier(
        &self,
        spec: &str,
        written: &[String],
        manifest: &mut Manifest,
    ) -> Result<(), BadInput> {
        let is_earlier =
            |name: &&String| !written.contains(name) && self.is_free_for(spec, name, manifest);
        for name in manifest
            .keys()
            .filter(is_earlier)
            .cloned()
            .collect::<Vec<_>>()
        {
            let path = self.folder.join(&name);
            for path in [page_of(&path), path].iter().filter(|path| path.is_file()) {
                fs::remove_file(path).map_err(|error| {
                    BadInput::new(
                        path.display(),
                        format!("it is out of date, and cannot be removed: {error}"),
                    )
                })?;
            }
            manifest.remove(&name);
        }
        Ok(())
    }

    /// Whether the trace of this `name`, and its page, are absent or an earlier check's of `spec`.
    fn is_free_for(&self, spec: &str, name: &str, manifest: &Manifest) -> bool {
        let path = self.folder.join(name);
        let is_free = match manifest.get(name).filter(|origin| origin.spec == spec) {
            Some(origin) => {
                (files::is_vacant(&path) || digest_of(&path).as_ref() == Some(&origin.digest))
                    && files::may_replace(&page_of(&path), |text| Format::Html.is_export(text))
            }
            None => files::is_vacant(&path) && files::is_vacant(&page_of(&path)),
        };
        is_free && !self.in_use.contains(name)
    }

    /// The file name of `trace`, if it lies in this folder.
    fn name_here(&self, trace: &Path) -> Option<String> {
        let name = file_name(trace);
        files::is_same(&self.folder.join(&name), trace).then_some(name)
    }

    /// Holds a lock on the manifest throughout, so that runs which share the folder take turns. A
    /// manifest that cannot be read lists nothing, which leaves every trace alone.
    fn edit_manifest(
        &self,
        edit: impl FnOnce(&Self, &mut Manifest) -> Result<(), BadInput>,
    ) -> Result<(), BadInput> {
        let path = self.folder.join(MANIFEST);
        let attempt = || -> io::Result<_> {
            fs::create_dir_all(&self.folder)?;
            let mut file = OpenOptions::new()
                .read(true)
                .write(true)
                .create(true)
                .truncate(false)
                .open(&path)?;
            // Some network file systems have no locks. A lost entry only leaves a trace behind.
            let _ = file.lock();
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            let mut manifest: Manifest = serde_json::from_slice(&bytes).unwrap_or_default();
            manifest.retain(|name, _| {
                *name == file_name(name.as_ref()) && name.ends_with(trace::ENDING)
            });
            let result = edit(self, &mut manifest);
            file.set_len(0)?;
            file.rewind()?;
            file.write_all(files::json(&manifest).as_bytes())?;
            Ok(result)
        };
        attempt().map_err(|error| files::cannot_write(&path, &error))?
    }
}

/// a.toml gives a.trace.json, and replaying that gives a-replayed.trace.json.
fn stem_for(spec: &str) -> String {
    let stem = Path::new(spec)
        .file_stem()
        .unwrap_or_default()
        .to_string_lossy();
    stem.strip_suffix(".trace")
        .map_or_else(|| stem.to_string(), |stem| format!("{stem}-replayed"))
}

fn page_of(trace: &Path) -> PathBuf {
    trace.with_extension("html")
}

fn file_name(path: &Path) -> String {
    path.file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn digest_of(path: &Path) -> Option<String> {
    path.is_file()
        .then(|| fs::read(path).ok().map(files::digest))
        .flatten()
}
