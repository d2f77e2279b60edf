//! One log file: which of its lines are events, and what they say.

use std::io::{BufRead, BufReader, Read};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use serde::de::{DeserializeOwned, Error, IgnoredAny};
use strum::VariantArray;

use super::{BadLog, Format, etcd};
use crate::{Place, Record};

const MAX_LINE: u64 = 16 << 20;

/// How many objects a line may have before the key of its event.
const MAX_NESTED: usize = 64;

pub(super) struct LogFile<R> {
    reader: BufReader<DecodeReaderBytes<R, Vec<u8>>>,
    format: Option<Format>,
    etcd: etcd::Servers,
    line: Vec<u8>,
    /// The line that was read last.
    pub place: Place,
    pub is_read: bool,
    pub events: u64,
    pub skipped: u64,
    pub cut_short: Option<Place>,
}

impl<R: Read> LogFile<R> {
    pub fn new(file: usize, reader: R, format: Option<Format>) -> Self {
        let decoded = DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .build(reader);
        Self {
            reader: BufReader::with_capacity(1 << 16, decoded),
            format,
            etcd: etcd::Servers::default(),
            line: Vec::new(),
            place: Place { file, line: 0 },
            is_read: false,
            events: 0,
            skipped: 0,
            cut_short: None,
        }
    }

    /// Adds what the next line says, if anything, to `records`.
    pub fn read_line(&mut self, records: &mut Vec<Record>) -> Result<(), BadLog> {
        self.line.clear();
        let read = (&mut self.reader)
            .take(MAX_LINE)
            .read_until(b'\n', &mut self.line);
        let length = read.map_err(|error| self.bad(format!("cannot read it: {error}")))?;
        if length == 0 {
            self.is_read = true;
            return self.require_events();
        }
        self.place.line += 1;
        if length as u64 == MAX_LINE {
            return Err(self.bad(format!("the line is longer than {} MiB", MAX_LINE >> 20)));
        }
        let line = String::from_utf8_lossy(&self.line);
        let formats = self
            .format
            .as_ref()
            .map_or(Format::VARIANTS, std::slice::from_ref);
        let parsed = formats.iter().find_map(|&format| {
            let parsed = match format {
                Format::Raftcheck => parse(&line, "raftcheck")?.map(|record| records.push(record)),
                Format::Etcd => parse(&line, "nid")
                    .filter(|_| line.contains("\"name\""))?
                    .map(|event| self.etcd.read(event, records)),
            };
            Some((format, parsed))
        });
        match parsed {
            None => self.skipped += u64::from(!line.trim().is_empty()),
            Some((format, Ok(()))) => {
                self.format = Some(format);
                self.events += 1;
            }
            Some((_, Err(error))) if error.is_eof() => {
                if !self.is_at_end() {
                    return Err(
                        self.bad("this event is cut short, and it is not the last line".into())
                    );
                }
                self.cut_short = Some(self.place);
            }
            Some((_, Err(error))) => {
                let words = error.to_string();
                let words = words.split(" at line ").next().unwrap_or_default();
                return Err(self.bad(format!("this event cannot be read: {words}")));
            }
        }
        (records
            .iter()
            .try_for_each(|record| record.event.validate()))
        .map_err(|cause| self.bad(cause))
    }

    pub fn bad(&self, cause: String) -> BadLog {
        BadLog {
            place: self.place,
            cause,
        }
    }

    fn is_at_end(&mut self) -> bool {
        self.reader
            .fill_buf()
            .is_ok_and(|rest| rest.trim_ascii().is_empty())
    }

    fn require_events(&self) -> Result<(), BadLog> {
        let own = "a JSON object with the keys \"raftcheck\" and \"server\"";
        let etcd = "an event of etcd's trace, with \"name\" and \"nid\"";
        let wanted = match self.format {
            _ if self.events > 0 => return Ok(()),
            Some(Format::Raftcheck) => own.to_owned(),
            Some(Format::Etcd) => etcd.to_owned(),
            None => format!("{own}, or {etcd}"),
        };
        Err(BadLog {
            place: Place {
                line: 0,
                ..self.place
            },
            cause: format!("it has no event: no line is {wanted}"),
        })
    }
}

/// The event in a line, or `None` if it is some other line. An event is a JSON object with this `key`.
/// A logger may put text around it, or nest it in an object of its own.
fn parse<T: DeserializeOwned>(line: &str, key: &str) -> Option<serde_json::Result<T>> {
    let at = find_key(line, key)?;
    // The object is the nearest that opens before the key and does not close before it.
    let mut openings = line[..at]
        .rmatch_indices('{')
        .map(|(opening, _)| opening)
        .take(MAX_NESTED);
    let is_open = |&opening: &usize| {
        serde_json::from_str::<IgnoredAny>(&line[opening..at - 1])
            .is_err_and(|error| error.is_eof())
    };
    let Some(opening) = openings.find(is_open) else {
        return line[..at]
            .contains('{')
            .then(|| Err(Error::custom("it is not valid JSON")));
    };
    let json = line[opening..].trim_end();
    let mut values = serde_json::Deserializer::from_str(json).into_iter();
    let event = values.next()?;
    if event.is_ok() && find_key(&json[values.byte_offset()..], key).is_some() {
        return Some(Err(Error::custom(
            "another follows it on the same line: end each with a line feed",
        )));
    }
    Some(event)
}

fn find_key(text: &str, key: &str) -> Option<usize> {
    text.match_indices(key).map(|(at, _)| at).find(|&at| {
        let rest = text[at + key.len()..].strip_prefix('"');
        text[..at].ends_with('"') && rest.is_some_and(|rest| rest.trim_start().starts_with(':'))
    })
}
