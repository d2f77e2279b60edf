//! Reading log files, line by line and side by side.

mod etcd;
mod file;

use std::io::Read;

use serde::{Deserialize, Serialize};

use crate::merge::Merge;
use crate::{Breach, Outcome, Place};
use file::LogFile;

/// How many steps may wait for their causes before one is taken to be missing. This bounds memory.
const LOOK_AHEAD: usize = 200_000;

/// How many lines are read between two questions whether to stop.
const STOP_CHECK: u64 = 4_096;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::EnumMessage,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Format {
    /// JSON Lines, as `raftcheck schema --log` describes
    Raftcheck,
    /// The trace of etcd's Raft when built with -tags=with_tla
    Etcd,
}

/// Why a file cannot be judged.
#[derive(Debug)]
pub struct BadLog {
    /// Line 0 stands for the whole file.
    pub place: Place,
    pub cause: String,
}

pub struct JudgedFiles {
    pub outcome: Outcome,
    /// The lines that held an event. After a breach, no more are read.
    pub events: u64,
    /// The other lines, apart from blank ones.
    pub skipped: u64,
    /// Each last line that was cut short, and left out.
    pub cut_short: Vec<Place>,
    /// Whether it was told to stop before the end.
    pub was_stopped: bool,
}

enum Ending {
    Bad(BadLog),
    Broke(Breach),
    Stopped,
}

/// Judges the records of one cluster. Without a `format`, each file's first event tells its own.
pub fn judge_files(
    readers: Vec<impl Read>,
    format: Option<Format>,
    should_stop: impl Fn() -> bool,
) -> Result<JudgedFiles, BadLog> {
    let open = |(number, reader)| LogFile::new(number, reader, format);
    let mut files: Vec<_> = readers.into_iter().enumerate().map(open).collect();
    let mut merge = Merge::new(files.len());
    let (breach, was_stopped) = match feed(&mut files, &mut merge, should_stop) {
        Ok(()) => (None, false),
        Err(Ending::Broke(breach)) => (Some(breach), false),
        Err(Ending::Stopped) => (None, true),
        Err(Ending::Bad(bad)) => return Err(bad),
    };
    Ok(JudgedFiles {
        outcome: merge.into_outcome(breach),
        events: files.iter().map(|file| file.events).sum(),
        skipped: files.iter().map(|file| file.skipped).sum(),
        cut_short: files.iter().filter_map(|file| file.cut_short).collect(),
        was_stopped,
    })
}

/// Always reads from the file with the fewest steps waiting, since the others wait for that one.
fn feed(
    files: &mut [LogFile<impl Read>],
    merge: &mut Merge,
    should_stop: impl Fn() -> bool,
) -> Result<(), Ending> {
    let share = LOOK_AHEAD.div_ceil(files.len().max(1));
    let mut records = Vec::new();
    for round in 0.. {
        if round % STOP_CHECK == 0 && should_stop() {
            return Err(Ending::Stopped);
        }
        let waiting = |file: &LogFile<_>| merge.waiting_from(file.place.file);
        let next = (files.iter_mut().filter(|file| !file.is_read))
            .min_by_key(|file| (waiting(file), file.place.line));
        let Some(file) = next else { break };
        if waiting(file) >= share {
            merge
                .force(|file| files[file].is_read)
                .map_err(Ending::Broke)?;
            continue;
        }
        file.read_line(&mut records).map_err(Ending::Bad)?;
        for record in records.drain(..) {
            if merge
                .file_of(&record.server)
                .is_some_and(|other| other != file.place.file)
            {
                return Err(Ending::Bad(file.bad(format!(
                    "server {} is in another of the files too. Give the files of one run, and join a \
                     server's rotated files in their order",
                    record.server
                ))));
            }
            merge.push(file.place, record).map_err(Ending::Broke)?;
        }
    }
    merge.close().map_err(Ending::Broke)
}
