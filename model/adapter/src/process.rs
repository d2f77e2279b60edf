//! One running adapter. It and all that it has started end when this is dropped, when it hangs,
//! or when raftcheck itself is killed.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};

use command_group::{CommandGroup, GroupChild};
use foldhash::HashMap;
use parking_lot::Mutex;
use raftcheck_spec::Adapter;

use crate::stderr::Stderr;
use crate::wire::{Panic, Reply, Request};

const MAX_LINE: u64 = 1 << 20;
/// The bytes that every system's pipes hold, so writing it never waits for an adapter that waits to be read.
const PIPE_BYTES: usize = 4096;

/// The most parsed replies that are kept. Past that, all are forgotten.
const MAX_REPLIES: usize = 1_700;

struct Watched {
    child: GroupChild,
    deadline: Option<Instant>,
    has_hung: bool,
}

pub struct Process {
    watched: Arc<Mutex<Watched>>,
    keeper: Option<Child>,
    /// A channel that is disconnected once all of the stderr has been passed on.
    stderr_open: mpsc::Receiver<()>,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    timeout: Duration,
    /// The parsed replies, by their lines. Nearly every line has come before, and parsing is slow.
    replies: HashMap<Vec<u8>, Arc<Reply>>,
}

pub enum Answer {
    Reply(Arc<Reply>),
    Panic(String),
}

impl Process {
    pub fn start(adapter: &Adapter, stderr: &Arc<Stderr>) -> Result<Self, String> {
        let (program, arguments) = adapter.command.split_first().ok_or("it is empty")?;
        let mut command = Command::new(program);
        command
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut group = command.group();
        #[cfg(windows)]
        group.kill_on_drop(true);
        let started = group.spawn();
        let mut child = started.map_err(|error| format!("cannot start {program}: {error}"))?;
        let (stdin, stdout) = child
            .inner()
            .stdin
            .take()
            .zip(child.inner().stdout.take())
            .expect("both are piped");
        let keeper = keeper(&child);
        let pipe = child.inner().stderr.take().expect("it is piped");
        let (open, stderr_open) = mpsc::channel();
        let stderr = stderr.clone();
        std::thread::spawn(move || {
            stderr.drain(pipe);
            drop(open);
        });
        let watched = Arc::new(Mutex::new(Watched {
            child,
            deadline: None,
            has_hung: false,
        }));
        let weak = Arc::downgrade(&watched);
        std::thread::spawn(move || watch(&weak));
        Ok(Self {
            watched,
            keeper,
            stderr_open,
            stdin,
            stdout: BufReader::new(stdout),
            timeout: Duration::from_secs(adapter.timeout.into()),
            replies: HashMap::default(),
        })
    }

    /// Sends the first of the `requests`, and as many more as surely fit in the pipe. Tells how many.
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
        self.set_deadline();
        // An adapter that has gone may have left its last words.
        let _ = self.stdin.write_all(&lines);
        sent
    }

    fn set_deadline(&self) {
        self.watched.lock().deadline = Some(Instant::now() + self.timeout);
    }

    /// Fails with what the adapter did instead of answering the next request.
    pub fn receive(&mut self) -> Result<Answer, String> {
        let mut line = Vec::new();
        self.set_deadline();
        let _ = (&mut self.stdout)
            .take(MAX_LINE)
            .read_until(b'\n', &mut line);
        let mut watched = self.watched.lock();
        watched.deadline = None;
        if watched.has_hung {
            return Err(format!(
                "gave no reply within {} s (adapter.timeout)",
                self.timeout.as_secs()
            ));
        } else if line.is_empty() {
            let _ = watched.child.kill();
            // The group's own `wait` may reap the keeper in the adapter's place.
            let status = watched
                .child
                .inner()
                .wait()
                .map_or_else(|error| error.to_string(), |status| status.to_string());
            return Err(format!("ended without a reply ({status})"));
        }
        drop(watched);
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
                panic.map_err(|_| format!("sent a line that is no reply ({error}): {start}"))
            }
        }
    }
}

/// Starts a shell in the adapter's process group, which ends that group once its stdin is closed. That
/// happens however raftcheck ends, even by SIGKILL, which leaves it no time to tidy up.
#[cfg(unix)]
fn keeper(adapter: &GroupChild) -> Option<Child> {
    use std::os::unix::process::CommandExt;

    let mut shell = Command::new("/bin/sh");
    shell
        .args(["-c", "read _; kill -s KILL 0"])
        .process_group(adapter.id().try_into().ok()?);
    shell
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn()
        .ok()
}

/// On Windows the adapter is in a job, which ends when raftcheck does.
#[cfg(not(unix))]
fn keeper(_: &GroupChild) -> Option<Child> {
    None
}

/// Ending the adapter is what wakes the thread that waits for it.
fn watch(watched: &Weak<Mutex<Watched>>) {
    while let Some(shared) = watched.upgrade() {
        let mut watched = shared.lock();
        if watched
            .deadline
            .is_some_and(|deadline| Instant::now() > deadline)
        {
            watched.has_hung = true;
            let _ = watched.child.kill();
        }
        drop(watched);
        drop(shared);
        std::thread::sleep(Duration::from_millis(100));
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let child = &mut self.watched.lock().child;
        let _ = child.kill();
        let _ = child.inner().wait();
        let _ = self.keeper.as_mut().map(Child::wait);
        // Its last words explain a failure, so they come before the report of that.
        let _ = self.stderr_open.recv_timeout(Duration::from_millis(200));
    }
}
