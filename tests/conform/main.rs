//! Raft's rules for single steps, on the runs of the model and on logs written by hand.

mod etcd;
mod faults;
mod logs;
mod walks;

use itertools::Itertools;
use raftcheck_conform::{JudgedFiles, Rule, judge_files};
use serde_json::Value;

fn judge(files: &[impl AsRef<[u8]>]) -> JudgedFiles {
    judge_files(files.iter().map(AsRef::as_ref).collect(), None, || false).unwrap()
}

/// The rule that these files break, and the line.
fn breach(files: &[impl AsRef<[u8]>]) -> Option<(Rule, u64)> {
    let breach = judge(files).outcome.breach?;
    Some((breach.rule, breach.step.place.line))
}

/// The lines of each server in a log.
fn by_server(log: &str) -> Vec<Vec<&str>> {
    let server = |line: &str| {
        let json: Value = serde_json::from_str(line).unwrap();
        Some(json.get("server").or(json.get("nid"))?.to_string())
    };
    let lines = log.lines().filter_map(|line| Some((server(line)?, line)));
    let groups = lines.into_group_map().into_iter().sorted();
    groups.map(|(_, lines)| lines).collect()
}

fn file_each(log: &str) -> Vec<String> {
    by_server(log)
        .iter()
        .map(|lines| lines.join("\n"))
        .collect()
}

/// The log of a correct run conforms, however it is split up and whatever part of it is left.
#[track_caller]
fn conforms_in_any_form(log: &str, seed: u64) {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut files = file_each(log);
    random.shuffle(&mut files);
    let mut part = |lines: &[&str]| {
        let first = random.usize(..lines.len());
        lines[first..=random.usize(first..lines.len())].join("\n")
    };
    let lines = log
        .lines()
        .filter(|line| !line.contains("written_by"))
        .collect_vec();
    let forms = [
        ("whole", vec![log.to_owned()]),
        ("a file each", files.clone()),
        ("one after another", vec![files.join("\n")]),
        ("one server missing", files[1..].to_vec()),
        ("one server alone", files[..1].to_vec()),
        ("a stretch", vec![part(&lines)]),
        (
            "a stretch of each",
            by_server(log).iter().map(|lines| part(lines)).collect(),
        ),
    ];
    for (form, files) in forms {
        if let Some(breach) = judge(&files).outcome.breach {
            let folder = tempfile::TempDir::new().unwrap().keep();
            for (number, file) in files.iter().enumerate() {
                std::fs::write(folder.join(format!("{number}.log")), file).unwrap();
            }
            panic!(
                "{form}, seed {seed}, kept in {}: {} at {:?}: {}",
                folder.display(),
                breach.rule,
                breach.step.place,
                breach.detail
            );
        }
    }
}
