//! One copy of an adapter, in a process of its own or in ours, and the lines that it is sent and answers.

use std::collections::VecDeque;
use std::sync::Arc;

use foldhash::HashMap;
use raftcheck_spec::Adapter;
use raftcheck_system::catch_panic;

use crate::child::Running;
use crate::stderr::Stderr;
use crate::wire::{Bound, Panic, Reply, Request};

/// The bytes that every system's pipes hold, so writing it never waits for an adapter that waits to be read.
const PIPE_BYTES: usize = 4096;

/// The most parsed replies that are kept. Past that, all are forgotten.
const MAX_REPLIES: usize = 1_700;

/// An adapter that is linked into this program. It gives the reply to each request, and may panic.
pub type Linked = Box<dyn FnMut(&[u8]) -> serde_json::Result<Vec<u8>> + Send>;

enum Peer {
    Child(Running),
    /// With the requests that it has yet to answer.
    Linked(Linked, VecDeque<Vec<u8>>),
}

pub struct Process {
    peer: Peer,
    /// The parsed replies, by their lines. Nearly every line has come before, and parsing is slow.
    replies: HashMap<Vec<u8>, Arc<Reply>>,
}

pub enum Answer {
    Reply(Arc<Reply>),
    Panic(String),
    Bound(String),
}

impl Process {
    pub fn start(
        adapter: &Adapter,
        link: Option<fn() -> Linked>,
        stderr: &Arc<Stderr>,
    ) -> Result<Self, String> {
        Ok(Self {
            peer: match link {
                _ if !adapter.is_in_process() => Peer::Child(Running::start(adapter, stderr)?),
                Some(link) => Peer::Linked(link(), VecDeque::new()),
                None => {
                    return Err(
                        "this program has no adapter linked in: see raftcheck::main_with_adapter"
                            .to_owned(),
                    );
                }
            },
            replies: HashMap::default(),
        })
    }

    /// Sends the first of the `requests`, and as many more as surely fit in a pipe. Tells how many.
    pub fn send<'r>(&mut self, requests: impl IntoIterator<Item = Request<'r>>) -> usize {
        let mut lines = Vec::new();
        let mut sent = 0;
        for request in requests {
            let end = lines.len();
            serde_json::to_writer(&mut lines, &request).expect("it is plain data");
            lines.push(b'\n');
            if sent > 0 && lines.len() > PIPE_BYTES {
                lines.truncate(end);
                break;
            }
            sent += 1;
        }
        match &mut self.peer {
            Peer::Child(child) => child.write(&lines),
            Peer::Linked(_, waiting) => {
                waiting.extend(lines.split_inclusive(|&byte| byte == b'\n').map(Vec::from));
            }
        }
        sent
    }

    /// Fails with what the adapter did instead of answering the next request.
    pub fn receive(&mut self) -> Result<Answer, String> {
        let line = match &mut self.peer {
            Peer::Child(child) => child.read()?,
            Peer::Linked(answer, waiting) => {
                let request = waiting.pop_front().expect("a request has been sent");
                match catch_panic(|| answer(&request)) {
                    Ok(line) => line.map_err(|error| format!("gave no reply ({error})"))?,
                    Err(words) => return Ok(Answer::Panic(words)),
                }
            }
        };
        self.read(line)
    }

    fn read(&mut self, line: Vec<u8>) -> Result<Answer, String> {
        if let Some(known) = self.replies.get(&line) {
            return Ok(Answer::Reply(known.clone()));
        }
        if self.replies.len() > MAX_REPLIES {
            self.replies.clear();
        }
        match serde_json::from_slice(&line) {
            Ok(reply) => Ok(Answer::Reply(
                self.replies.entry(line).or_insert(Arc::new(reply)).clone(),
            )),
            Err(error) => {
                let start: String = String::from_utf8_lossy(&line)
                    .trim_end()
                    .chars()
                    .take(300)
                    .collect();
                let panic =
                    serde_json::from_slice(&line).map(|Panic { panic }| Answer::Panic(panic));
                let bound =
                    || serde_json::from_slice(&line).map(|Bound { bound }| Answer::Bound(bound));
                panic
                    .or_else(|_| bound())
                    .map_err(|_| format!("sent a line that is no reply ({error}): {start}"))
            }
        }
    }
}
