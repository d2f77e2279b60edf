//! The file that a search is saved in: a line that names the format, a line of the caller's own, the
//! search, and a checksum of all that.
//!
//! Every format from 3 on has that outline, so [`label`] reads any of them. Only the search's part
//! changes with the format, and a search resumes only from the current one.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, BufWriter, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use bytemuck::Pod;
use serde::Serialize;
use serde::de::DeserializeOwned;
use xxhash_rust::xxh3::Xxh3;

const KIND: &str = "raftcheck checkpoint, format ";
/// Raise it with any change to what is saved, or to the graph that a saved search was exploring.
const FORMAT: u32 = 5;
const FIRST_LABELLED_FORMAT: u32 = 3;
const BUFFER: usize = 1 << 20;

/// Where and how often a breadth-first search is saved. It is also saved when it is stopped.
#[derive(Clone, Debug)]
pub struct Saving {
    pub path: PathBuf,
    /// One line of the caller's own, which [`label`] gives back.
    pub label: String,
    pub every: Duration,
}

impl Saving {
    /// The path at which a checkpoint is written, until it is whole.
    pub fn unfinished(&self) -> PathBuf {
        self.path.with_added_extension("part")
    }

    /// Writes a checkpoint. The last one is replaced only by a whole one that is on disk.
    pub(crate) fn write(&self, body: impl FnOnce(&mut Writer) -> io::Result<()>) -> io::Result<()> {
        let attempt = || {
            self.path.parent().map_or(Ok(()), fs::create_dir_all)?;
            let file = BufWriter::with_capacity(BUFFER, File::create(self.unfinished())?);
            let mut out = Writer {
                file,
                sum: Xxh3::new(),
            };
            writeln!(out, "{KIND}{FORMAT}\n{}", self.label)?;
            body(&mut out)?;
            out.file.write_all(&out.sum.digest128().to_le_bytes())?;
            out.file.into_inner()?.sync_all()?;
            fs::rename(self.unfinished(), &self.path)
        };
        attempt().inspect_err(|_| drop(fs::remove_file(self.unfinished())))
    }
}

pub(crate) struct Writer {
    file: BufWriter<File>,
    sum: Xxh3,
}

impl Write for Writer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.file
            .write(bytes)
            .inspect(|&written| self.sum.update(&bytes[..written]))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

pub(crate) type Reader = BufReader<File>;

/// The label of the checkpoint at `path`, once the whole file is known to be undamaged.
pub fn label(path: &Path) -> io::Result<String> {
    let Header {
        mut file, label, ..
    } = Header::read(path)?;
    let length = file.get_ref().metadata()?.len();
    let mut sum = Xxh3::new();
    let mut stored = [0; 16];
    file.rewind()?;
    io::copy(
        &mut (&mut file).take(length.saturating_sub(stored.len() as u64)),
        &mut sum,
    )?;
    file.read_exact(&mut stored)?;
    match u128::from_le_bytes(stored) == sum.digest128() {
        true => Ok(label),
        false => Err(io::Error::other(
            "it is damaged or cut short: its checksum does not match",
        )),
    }
}

/// The checkpoint at `path`, at the start of the saved search.
pub(crate) fn open(path: &Path) -> io::Result<Reader> {
    match Header::read(path)? {
        Header {
            format: FORMAT,
            file,
            ..
        } => Ok(file),
        Header { format, .. } => Err(other_format(format)),
    }
}

fn other_format(format: u32) -> io::Error {
    io::Error::other(format!(
        "it has format {format}, and this raftcheck resumes format {FORMAT}"
    ))
}

/// The first two lines of a checkpoint, and the file just after them.
struct Header {
    format: u32,
    label: String,
    file: Reader,
}

impl Header {
    fn read(path: &Path) -> io::Result<Self> {
        let mut file = BufReader::with_capacity(BUFFER, File::open(path)?);
        let mut line = |limit| {
            let mut bytes = Vec::new();
            (&mut file).take(limit).read_until(b'\n', &mut bytes)?;
            io::Result::Ok(String::from_utf8_lossy(&bytes).trim_end().to_owned())
        };
        match line(64)?
            .strip_prefix(KIND)
            .and_then(|format| format.parse().ok())
        {
            Some(format @ FIRST_LABELLED_FORMAT..) => Ok(Self {
                format,
                label: line(1 << 24)?,
                file,
            }),
            Some(format) => Err(other_format(format)),
            None => Err(io::Error::other("it is not a checkpoint, or it is damaged")),
        }
    }
}

/// Writes a list of plain values, after its length.
pub(crate) fn put<T: Pod>(out: &mut impl Write, values: &[T]) -> io::Result<()> {
    out.write_all(&(values.len() as u64).to_le_bytes())?;
    out.write_all(bytemuck::cast_slice(values))
}

/// Writes a list as [`put`] does, without holding all its values in memory.
pub(crate) fn put_each<T: Pod>(
    out: &mut impl Write,
    mut values: impl ExactSizeIterator<Item = T>,
) -> io::Result<()> {
    out.write_all(&(values.len() as u64).to_le_bytes())?;
    values.try_for_each(|value| out.write_all(bytemuck::bytes_of(&value)))
}

pub(crate) fn get<T: Pod>(from: &mut impl Read) -> io::Result<Vec<T>> {
    let mut length = [0; 8];
    from.read_exact(&mut length)?;
    let mut values = vec![T::zeroed(); u64::from_le_bytes(length) as usize];
    from.read_exact(bytemuck::cast_slice_mut(&mut values))
        .map(|()| values)
}

pub(crate) fn put_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    put(out, &serde_json::to_vec(value)?)
}

pub(crate) fn get_json<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    Ok(serde_json::from_slice(&get::<u8>(from)?)?)
}
