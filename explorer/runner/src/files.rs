//! Reading and writing whole files.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::Path;

use bytesize::ByteSize;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::BadInput;

/// The version of every JSON file that is written: traces, results and baselines.
pub const FORMAT: u32 = 1;

/// The text of a file in UTF-8, or in the encoding that its byte-order mark names.
pub fn read_text(path: &Path, limit: ByteSize) -> Result<String, BadInput> {
    let bad = |cause: String| BadInput::new(path.display(), cause);
    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(limit.0 + 1).read_to_end(&mut bytes));
    if read.map_err(|error| bad(format!("cannot read it: {error}")))? as u64 > limit.0 {
        return Err(bad(format!("it is larger than the limit of {limit}")));
    }
    match encoding_rs::UTF_8.decode(&bytes) {
        (text, _, false) => Ok(text.into_owned()),
        (_, encoding, true) => {
            Err(bad(format!("it is not valid {} text: save it as UTF-8", encoding.name())))
        }
    }
}

/// Reads a JSON file of the kind that `what` names.
pub fn read_json<T: DeserializeOwned>(
    path: &Path,
    what: &str,
    limit: ByteSize,
) -> Result<T, BadInput> {
    #[derive(Deserialize)]
    struct Header {
        format: u32,
    }
    let text = read_text(path, limit)?;
    let bad = |cause: String| BadInput::new(path.display(), cause);
    let damaged =
        |error: serde_json::Error| bad(format!("it is not a {what}, or it is damaged: {error}"));
    let Header { format } = serde_json::from_str(&text).map_err(damaged)?;
    if format != FORMAT {
        return Err(bad(format!(
            "it is a {what} of format {format}, and this raftcheck reads format {FORMAT}"
        )));
    }
    serde_json::from_str(&text).map_err(damaged)
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("it is plain data") + "\n"
}

/// Writes a file so that a reader sees all of it or none.
pub fn write(path: &Path, text: &str) -> Result<(), BadInput> {
    let attempt = || -> io::Result<()> {
        // A link or a device is written through, and not replaced.
        if path.exists() && !path.is_file() {
            return fs::write(path, text);
        }
        let path = &path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let folder =
            path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        // Opened as any new file, since a temporary one would be private to its owner.
        let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        file.write_all(text.as_bytes())?;
        file.persist(path)?;
        Ok(())
    };
    attempt().map_err(|error| BadInput::new(path.display(), format!("cannot write it: {error}")))
}

/// `stem`, then `stem-2`, `stem-3` and so on.
pub fn numbered(stem: &str) -> impl Iterator<Item = String> {
    std::iter::once(stem.to_owned()).chain((2..).map(move |number| format!("{stem}-{number}")))
}
