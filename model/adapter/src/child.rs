//! An adapter's program, while it runs. It and all that it has started end when this is dropped, when it hangs,
//! or when raftcheck itself is killed.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::{Arc, Weak, mpsc};
use std::time::{Duration, Instant};

use command_group::{CommandGroup, GroupChild};
use parking_lot::Mutex;
use raftcheck_spec::Adapter;

use crate::stderr::Stderr;

const MAX_LINE: u64 = 1 << 20;

struct Watched {
    child: GroupChild,
    deadline: Option<Instant>,
    has_hung: bool,
}

pub struct Running {
    watched: Arc<Mutex<Watched>>,
    keeper: Option<Child>,
    /// A channel that is disconnected once all of the stderr has been passed on.
    stderr_open: mpsc::Receiver<()>,
    stdin: ChildStdin,
    stdout: BufReader<ChildStdout>,
    timeout: Duration,
}

impl Running {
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
        })
    }

    pub fn write(&mut self, lines: &[u8]) {
        self.set_deadline();
        // An adapter that has gone may have left its last words.
        let _ = self.stdin.write_all(lines);
    }

    fn set_deadline(&self) {
        self.watched.lock().deadline = Some(Instant::now() + self.timeout);
    }

    /// Fails with what the adapter did instead of answering the next request.
    pub fn read(&mut self) -> Result<Vec<u8>, String> {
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
        Ok(line)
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

impl Drop for Running {
    fn drop(&mut self) {
        let child = &mut self.watched.lock().child;
        let _ = child.kill();
        let _ = child.inner().wait();
        let _ = self.keeper.as_mut().map(Child::wait);
        // Its last words explain a failure, so they come before the report of that.
        let _ = self.stderr_open.recv_timeout(Duration::from_millis(200));
    }
}
