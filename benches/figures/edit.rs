//! The time from a one-line edit of the protocol to its verdict, in a copy of this repository and in a
//! variant's crate.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Instant;

use crate::run::OUT;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// An edit to one line, in three forms that all keep the protocol correct.
struct Edit {
    file: &'static str,
    old: &'static str,
    new: [&'static str; 3],
}

const COMMIT_RULE: Edit = Edit {
    file: "model/protocol/src/commit.rs",
    old: "entry.term == leader.term",
    new: [
        "entry.term >= leader.term",
        "leader.term == entry.term",
        "leader.term <= entry.term",
    ],
};

const VOTING_RULE: Edit = Edit {
    file: "src/main.rs",
    old: "candidate.index >= own.index",
    new: [
        "own.index <= candidate.index",
        "candidate.index.cmp(&own.index).is_ge()",
        "own.index.cmp(&candidate.index).is_le()",
    ],
};

/// Runs `cargo run --release` in `folder` with these words, and gives the seconds that it took.
fn cargo_run(folder: &Path, words: &str) -> f64 {
    let start = Instant::now();
    let status = Command::new(env!("CARGO"))
        .args(["run", "--release", "--quiet", "--"])
        .args(words.split_whitespace())
        .current_dir(folder)
        .env("CARGO_TARGET_DIR", Path::new(OUT).join("edited"))
        .stdout(Stdio::null())
        .status()
        .expect("cargo starts");
    assert!(status.success(), "{words} failed in {}", folder.display());
    start.elapsed().as_secs_f64()
}

/// Prints the median time to check `spec` after each form of the edit, and the time with no edit.
fn measure(place: &str, folder: &Path, edit: &Edit, spec: &str) {
    let path = folder.join(edit.file);
    let original = fs::read_to_string(&path).expect("the file can be read");
    assert!(
        original.contains(edit.old),
        "{} no longer has: {}",
        edit.file,
        edit.old
    );
    let check = format!("check {spec} --threads 2");
    cargo_run(folder, &check);
    let unedited = cargo_run(folder, &check);
    let mut seconds = edit.new.map(|new| {
        fs::write(&path, original.replacen(edit.old, new, 1)).expect("the file can be written");
        cargo_run(folder, &check)
    });
    fs::write(&path, original).expect("the file can be written");
    seconds.sort_by(f64::total_cmp);
    println!(
        "| {place} | `check {spec}` | {:.1} | {unedited:.1} |",
        seconds[1]
    );
}

/// Copies the files that Git tracks, so that no edit touches the real ones.
fn copy_repository(to: &Path) {
    let listed = Command::new("git")
        .args(["ls-files", "-z"])
        .current_dir(ROOT)
        .output()
        .expect("git starts");
    assert!(listed.status.success(), "this part needs a Git checkout");
    for name in String::from_utf8_lossy(&listed.stdout).split_terminator('\0') {
        let copy = to.join(name);
        fs::create_dir_all(copy.parent().expect("it is in a folder"))
            .expect("the folder can be made");
        fs::copy(Path::new(ROOT).join(name), copy).expect("the file can be copied");
    }
}

pub fn main() {
    println!("\n| an edit in | then | seconds to the verdict | with no edit |\n|---|---|--:|--:|");
    let work = tempfile::tempdir().expect("a folder can be made");
    let repository = work.path().join("raftcheck");
    copy_repository(&repository);
    measure("this repository", &repository, &COMMIT_RULE, "quick/log");

    cargo_run(&repository, "init --variant ../variant");
    let variant = work.path().join("variant");
    measure(
        "a variant's crate",
        &variant,
        &VOTING_RULE,
        "specs/figure-8.toml",
    );
}
