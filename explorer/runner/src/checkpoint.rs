//! What a checkpoint is of, where it goes, and how to resume from it.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use raftcheck_engine::checkpoint::{self, Saving};
use raftcheck_raft::spec::Spec;
use serde::{Deserialize, Serialize};

use crate::BadInput;
use crate::job::Job;
use crate::model::{Identity, Protocol};

#[derive(Serialize, Deserialize)]
struct Label {
    name: String,
    spec: Spec,
    protocol: Identity,
    /// Of raftcheck, whose engine decides what a fingerprint is.
    version: String,
}

/// A checkpoint that is whole, and of this protocol.
pub struct Checkpoint {
    pub path: PathBuf,
    pub name: String,
    pub spec: Spec,
}

impl Checkpoint {
    pub fn open(protocol: &Protocol, path: &Path) -> Result<Self, BadInput> {
        let bad = |cause: String| {
            BadInput::new(path.display(), format!("cannot resume from it: {cause}"))
        };
        let label = checkpoint::label(path).map_err(|error| bad(error.to_string()))?;
        let Label { name, spec, protocol: saved, version } =
            serde_json::from_str(&label).map_err(|error| bad(error.to_string()))?;
        let build = |Identity { name, digest }: &Identity, version| {
            format!("`{name}` {digest} in raftcheck {version}")
        };
        let [then, now] =
            [build(&saved, &*version), build(&protocol.identity, env!("CARGO_PKG_VERSION"))];
        if (&saved.digest, &*version) != (&protocol.identity.digest, env!("CARGO_PKG_VERSION")) {
            return Err(bad(format!(
                "it explored {name} on another build of the protocol, {then}, and this is {now}"
            )));
        }
        Ok(Self { path: path.to_owned(), name, spec })
    }
}

/// A search goes on saving to the checkpoint that it `resumed`, if that is under `out`. It never
/// replaces any other.
pub fn saving(job: &Job, out: &Path, every: Duration, resumed: Option<&Path>) -> Saving {
    let label = Label {
        name: job.name.clone(),
        spec: job.model.raft().spec.clone(),
        protocol: job.model.identity().clone(),
        version: env!("CARGO_PKG_VERSION").to_owned(),
    };
    let is_ours = |path: &&Path| {
        path.canonicalize().is_ok_and(|path| path.parent() == out.canonicalize().ok().as_deref())
    };
    let stem = Path::new(&job.name).file_stem().unwrap_or_default().to_string_lossy();
    let mut paths = crate::files::numbered(&stem).map(|name| out.join(name + ".checkpoint"));
    let path =
        resumed.filter(is_ours).map(Path::to_owned).or_else(|| paths.find(|path| !path.exists()));
    Saving {
        path: path.expect("some number is free"),
        label: serde_json::to_string(&label).expect("it is plain data"),
        every,
    }
}

/// Once there is a verdict, nothing is left to resume.
pub fn discard(saving: &Saving) {
    for path in [&saving.path, &saving.unfinished()] {
        let _ = fs::remove_file(path);
    }
}

/// The command that resumes from `path`.
pub fn command(job: &Job, path: &Path, out: &Path) -> String {
    let program = std::env::args().next().unwrap_or_default();
    let [program, path, out] = [Path::new(&program), path, out]
        .map(|path| shell_escape::escape(path.to_string_lossy()).into_owned());
    let allow = if job.model.raft().spec.adapter.is_some() { " --allow-adapter" } else { "" };
    format!("{program} check --resume={path} --out={out}{allow}")
}
