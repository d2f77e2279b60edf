//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use bytesize::ByteSize;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::BadInput;

/// The version of every JSON file that is written: traces, results and baselines.
pub const FORMAT: u32 = 1;

/// No report or export that raftcheck writes is larger.
pub const MAX_OUTPUT: ByteSize = ByteSize::mib(256);

/// The text of a file in UTF-8, or in the encoding that its byte-order mark names.
pub fn read_text(path: &Path, limit: ByteSize) -> Result<String, BadInput> {
    let bad = |cause: String| BadInput::new(path.display(), cause);
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| bad(format!("cannot read it: {error}")))? as u64 > limit.0 {
        return Err(bad(format!("it is larger than the limit of {limit}")));
    }
    decode(&bytes).map_err(bad)
}

/// A file's `bytes` as text, or why they are none.
pub fn decode(bytes: &[u8]) -> Result<String, String> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => Err(format!(
            "it is not valid {} text: save it as UTF-8",
            encoding.name()
        )),
    }
}

/// Reads a JSON file of the kind that `what` names.
pub fn read_json<T: DeserializeOwned>(
    path: &Path,
    what: &str,
    limit: ByteSize,
) -> Result<T, BadInput> {
    parse_json(&path.display().to_string(), what, &read_text(path, limit)?)
}

/// As [`read_json`], given the `text` of the file of this `name`.
pub fn parse_json<T: DeserializeOwned>(name: &str, what: &str, text: &str) -> Result<T, BadInput> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let bad = |cause: String| BadInput::new(name, cause);
    let damaged =
        |error: serde_json::Error| bad(format!("it is not a {what}, or it is damaged: {error}"));
    let Header { format } = serde_json::from_str(text).map_err(damaged)?;
    if format != FORMAT {
        return Err(bad(format!(
            "it is a {what} of format {format}, and this raftcheck reads format {FORMAT}"
        )));
    }
    serde_json::from_str(text).map_err(damaged)
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}

/// A short digest that tells whether some content has changed.
pub fn digest(content: impl AsRef<[u8]>) -> String {
    format!("{:016x}", xxhash_rust::xxh3::xxh3_64(content.as_ref()))
}

/// Whether nothing is at `path`, not even a dangling link.
pub fn is_vacant(path: &Path) -> bool {
    path.symlink_metadata().is_err()
}

/// Whether writing to `path` would lose nothing: no file with content is there, or one that
/// `is_generated` recognises as raftcheck's own output of the same kind.
pub fn may_replace(path: &Path, is_generated: impl FnOnce(&str) -> bool) -> bool {
    !path.is_file()
        || read_text(path, MAX_OUTPUT).is_ok_and(|text| text.is_empty() || is_generated(&text))
}

/// Whether two paths name one file, or would once it has been created.
pub fn is_same(a: &Path, b: &Path) -> bool {
    same_file::is_same_file(a, b).unwrap_or_else(|_| resolve(a) == resolve(b))
}

/// `path` made absolute, with the links followed in the part of it that exists.
fn resolve(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    let through = |ancestor: &Path| {
        Some(
            ancestor
                .canonicalize()
                .ok()?
                .join(path.strip_prefix(ancestor).ok()?),
        )
    };
    path.ancestors()
        .find_map(through)
        .unwrap_or_else(|| path.clone())
}

pub fn cannot_write(path: &Path, error: &io::Error) -> BadInput {
    BadInput::new(path.display(), format!("cannot write it: {error}"))
}

/// Writes a file so that a reader sees all of it or none.
pub fn write(path: &Path, text: &str) -> Result<(), BadInput> {
    let attempt = || -> io::Result<()> {
        // A link or a device is written through, and not replaced.
        if path.exists() && !path.is_file() {
            return fs::write(path, text);
        }
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder = path
            .parent()
            .filter(|folder| *folder != Path::new(""))
            .unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Opened as any new file, since a temporary one would be private to its owner.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| cannot_write(path, &error))
}

/// `stem`, then `stem-2`, `stem-3` and so on.
pub fn numbered(stem: &str) -> impl Iterator<Item = String> {
    std::iter::once(stem.to_owned()).chain((2..).map(move |number| format!("{stem}-{number}")))
}
