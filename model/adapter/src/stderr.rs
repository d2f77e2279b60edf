//! Passing on what an adapter writes to stderr. Several copies of it run, and each takes the same step
//! many times, so most of that is repeated.

use std::collections::{HashSet, VecDeque};
use std::io::{BufRead, BufReader, Read};

use parking_lot::Mutex;

/// Enough for a compiler's errors or a stack trace.
const MAX_LINES: usize = 200;
const LAST_LINES: usize = 20;
const MAX_LINE: u64 = 2_000;

/// The stderr of all copies of one adapter.
pub struct Stderr {
    show: fn(&str),
    shown: Mutex<HashSet<String>>,
}

impl Stderr {
    pub fn new(show: fn(&str)) -> Self {
        Self {
            show,
            shown: Mutex::default(),
        }
    }

    /// Reads one copy's stderr to its end, and shows each line that no copy has written before. Past the
    /// limit, only its last lines are shown, since those explain a crash.
    pub fn drain(&self, pipe: impl Read) {
        let mut pipe = BufReader::new(pipe);
        let mut last_lines = VecDeque::new();
        let mut bytes = Vec::new();
        while (&mut pipe)
            .take(MAX_LINE)
            .read_until(b'\n', &mut bytes)
            .is_ok_and(|read| read > 0)
        {
            let line = String::from_utf8_lossy(&bytes).trim_end().to_owned();
            bytes.clear();
            if self.shown.lock().len() < MAX_LINES {
                self.show_once(line);
            } else {
                last_lines.push_back(line);
                last_lines.drain(..last_lines.len().saturating_sub(LAST_LINES));
            }
        }
        if !last_lines.is_empty() {
            self.show_once("(some lines are left out)".to_owned());
        }
        last_lines.into_iter().for_each(|line| self.show_once(line));
    }

    fn show_once(&self, line: String) {
        let mut shown = self.shown.lock();
        if !shown.contains(&line) {
            (self.show)(&line);
            shown.insert(line);
        }
    }
}
