//! The command line, as a user meets it.

#[cfg(unix)]
mod adapters;
mod adapters_on_kits;
mod bad_input;
mod check;
mod conform;
mod features;
mod files;
mod gate;
mod library;
mod long_runs;
mod progress;
mod questions;
mod replay;
mod scripts;
mod shards;
mod stopping;
mod strength;
mod tools;

use std::fs;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

const SMALL: &str = "cluster.servers = 3\nbounds.terms = 2\nbounds.entries = 1\n";
const FIGURE_8: &str = "cluster.servers = 3\nbounds.terms = 4\nbounds.entries = 1\n";
const HUGE: &str = "cluster.servers = 5\nbounds.terms = 9\nbounds.entries = 4\n";

/// A folder to run in.
struct Desk(TempDir);

/// A raftcheck in the background, which is killed when this is dropped.
struct Running(Option<Child>);

impl Running {
    #[cfg(unix)]
    fn signal(&self, name: &str) {
        let script = format!("kill -{name} {}", self.0.as_ref().unwrap().id());
        assert!(
            Command::new("sh")
                .args(["-c", &script])
                .status()
                .unwrap()
                .success()
        );
    }

    fn wait(mut self) -> Output {
        self.0.take().unwrap().wait_with_output().unwrap().into()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let Some(child) = &mut self.0 {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}

struct Output {
    code: i32,
    stdout: String,
    stderr: String,
}

impl Desk {
    /// With `spec` as a.toml.
    fn with(spec: impl AsRef<[u8]>) -> Self {
        let desk = Self(TempDir::new().unwrap());
        desk.write("a.toml", spec);
        desk
    }

    fn path(&self) -> &Path {
        self.0.path()
    }

    fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn has(&self, name: &str) -> bool {
        self.path().join(name).exists()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// Starts raftcheck, and gives it back once it is searching a spec of this `stem`.
    fn start_searching(&self, mut command: Command, stem: &str) -> Running {
        let child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let running = Running(Some(child));
        let deadline = Instant::now() + Duration::from_secs(60);
        while !self.has(&format!("reports/latest/.{stem}.checkpoint.lock")) {
            assert!(Instant::now() < deadline, "the search never began");
            std::thread::sleep(Duration::from_millis(5));
        }
        running
    }

    fn command(&self, args: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_raftcheck"));
        command
            .current_dir(self.path())
            .args(args.split_whitespace());
        command
            .env_remove("CLICOLOR_FORCE")
            .env_remove("GITHUB_ACTIONS");
        command
    }

    fn run(&self, args: &str) -> Output {
        self.command(args).output().unwrap().into()
    }
}

impl From<std::process::Output> for Output {
    fn from(output: std::process::Output) -> Self {
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self {
            code: output.status.code().unwrap(),
            stdout,
            stderr,
        }
    }
}

impl Output {
    #[track_caller]
    fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text),
            "{text:?} is not in:\n{}",
            self.stdout
        );
        self
    }

    #[track_caller]
    fn complains(self, text: &str) -> Self {
        assert!(
            self.stderr.contains(text),
            "{text:?} is not in:\n{}",
            self.stderr
        );
        self.exits(2)
    }

    fn results(&self) -> Vec<Value> {
        self.stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    fn result(&self) -> Value {
        let [result] = self.results().try_into().unwrap();
        result
    }
}
