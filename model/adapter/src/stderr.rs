//! Passing on what an adapter writes to stderr. Several copies of it run, and each takes the same step
//! many times, so most of that is repeated.

use std::collections::HashSet;
use std::io::{BufRead, BufReader, Read};

use parking_lot::Mutex;

/// Enough for a compiler's errors or a stack trace.
const MAX_LINES: usize = 200;
const MAX_LINE: u64 = 2_000;

/// The stderr of all copies of one adapter.
pub struct Stderr {
    show: fn(&str),
    /// Each line that was shown, after the one before it. A line that recurs within a stack trace is
    /// shown again, and a whole trace that recurs is not.
    shown: Mutex<HashSet<(String, String)>>,
}

impl Stderr {
    pub fn new(show: fn(&str)) -> Self {
        Self { show, shown: Mutex::default() }
    }

    /// Reads one copy's stderr to its end.
    pub fn drain(&self, pipe: impl Read) {
        let mut pipe = BufReader::new(pipe);
        let mut previous = String::new();
        let mut bytes = Vec::new();
        while (&mut pipe).take(MAX_LINE).read_until(b'\n', &mut bytes).is_ok_and(|read| read > 0) {
            let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
            bytes.clear();
            let mut shown = self.shown.lock();
            if line != previous && shown.len() < MAX_LINES && shown.insert((previous, line.clone()))
            {
                (self.show)(&line);
                if shown.len() == MAX_LINES {
                    (self.show)("(the rest of its stderr is left out)");
                }
            }
            previous = line;
        }
    }
}
