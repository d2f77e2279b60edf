//! What a checkpoint is of, where it goes, and how to resume from it.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use raftcheck_engine::checkpoint::{self, Saving};
use raftcheck_spec::Spec;
use same_file::Handle;
use serde::{Deserialize, Serialize};

use crate::identity::Identity;
use crate::job::Job;
use crate::model::Protocol;
use crate::{BadInput, files};

const VERSION: &str = env!("CARGO_PKG_VERSION");

/// The second line of a checkpoint. Every later release must be able to read it.
#[derive(Serialize, Deserialize)]
struct Label {
    name: String,
    spec: Spec,
    protocol: Identity,
    /// The version of raftcheck, whose engine decides what a fingerprint is.
    version: String,
}

/// A checkpoint that is undamaged.
pub struct Checkpoint {
    pub path: PathBuf,
    pub name: String,
    pub spec: Spec,
    /// Why its states cannot be reused, if its label shows that.
    pub obsolete: Option<String>,
}

impl Checkpoint {
    pub fn open(protocol: &Protocol, path: &Path) -> Result<Self, BadInput> {
        let label = checkpoint::label(path).map_err(|error| cannot_resume(path, error))?;
        let label: Label =
            serde_json::from_str(&label).map_err(|error| cannot_resume(path, error))?;
        let saved = &label.protocol;
        let own = &protocol.identity;
        let obsolete = (saved.digest != own.digest || label.version != VERSION).then(|| {
            format!(
                "it explored another build of the protocol, `{}` {} in raftcheck {}, and this is `{}` {} in raftcheck {VERSION}",
                saved.name, saved.digest, label.version, own.name, own.digest
            )
        });
        Ok(Self {
            path: path.to_owned(),
            name: label.name,
            spec: label.spec,
            obsolete,
        })
    }
}

pub fn cannot_resume(path: &Path, cause: impl std::fmt::Display) -> BadInput {
    BadInput::new(path.display(), format!("cannot resume from it: {cause}"))
}

/// The sole right to one checkpoint's name, until this is dropped or the process ends.
///
/// A checkpoint does not exist for a search's first minutes. Without a claim, two runs that share a
/// folder would pick the same name, and then replace and remove each other's file.
pub struct Claim {
    pub saving: Saving,
    _lock: NameLock,
}

impl Claim {
    /// Claims the checkpoint that the job has `resumed`, if that is in `out` and no other run has it.
    /// Otherwise it claims a name that no file has.
    pub fn new(
        job: &Job,
        out: &Path,
        every: Duration,
        resumed: Option<&Path>,
    ) -> Result<Self, BadInput> {
        let label = Label {
            name: job.name.clone(),
            spec: job.spec().clone(),
            protocol: job.model.identity().clone(),
            version: VERSION.to_owned(),
        };
        let label = serde_json::to_string(&label).expect("it is plain data");
        let is_in_out =
            |path: &&Path| files::is_same(path, &out.join(path.file_name().unwrap_or_default()));
        let resumed = resumed.filter(is_in_out);
        let stem = Path::new(&job.name)
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy();
        let fresh = files::numbered(&stem).map(|name| out.join(name + ".checkpoint"));
        for path in resumed.map(Path::to_owned).into_iter().chain(fresh) {
            let lock = NameLock::take(&path).map_err(|error| files::cannot_write(&path, &error))?;
            if let Some(lock) = lock.filter(|_| resumed == Some(&path) || files::is_vacant(&path)) {
                return Ok(Self {
                    saving: Saving { path, label, every },
                    _lock: lock,
                });
            }
        }
        unreachable!("the numbered names never run out")
    }

    /// Removes the checkpoint. Once there is a verdict, nothing is left to resume.
    pub fn discard(self) {
        for path in [&self.saving.path, &self.saving.unfinished()] {
            let _ = fs::remove_file(path);
        }
    }
}

/// A lock on a hidden file beside a checkpoint. The system lets go of it however the process ends.
struct NameLock {
    path: PathBuf,
    _file: Handle,
}

impl NameLock {
    /// Gives `None` if another run has the lock.
    fn take(checkpoint: &Path) -> io::Result<Option<Self>> {
        let name = checkpoint.file_name().unwrap_or_default().to_string_lossy();
        let path = checkpoint.with_file_name(format!(".{name}.lock"));
        let is_new = File::create_new(&path).is_ok();
        let file = OpenOptions::new()
            .append(true)
            .read(true)
            .create(true)
            .open(&path)?;
        let is_locked = match file.try_lock() {
            Ok(()) => true,
            Err(TryLockError::WouldBlock) => false,
            // On a file system with no locks, the name belongs to the run that made the file.
            Err(TryLockError::Error(_)) => is_new,
        };
        // The last holder may have removed the file since it was opened here.
        let file = Handle::from_file(file)?;
        let is_held = is_locked && Handle::from_path(&path).is_ok_and(|named| named == file);
        Ok(is_held.then(|| Self { path, _file: file }))
    }
}

impl Drop for NameLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// The shell command that resumes from `path`.
pub fn resume_command(job: &Job, path: &Path, out: &Path) -> String {
    let program = std::env::args_os().next().unwrap_or_default();
    let [program, path, out] = [Path::new(&program), path, out]
        .map(|path| shell_escape::escape(path.to_string_lossy()).into_owned());
    let allow = if job.spec().adapter.is_some() {
        " --allow-adapter"
    } else {
        ""
    };
    format!("{program} check --resume={path} --out={out}{allow}")
}
