//! How fast `conform` reads, and in how much memory.

use std::fs::File;
use std::io::{BufWriter, Write};

use crate::run::{OUT, Run};

/// A new leader is elected after this many entries.
const TERM_LENGTH: u64 = 1_000;

pub fn main() {
    println!("| servers | files | events | seconds | peak MiB |\n|--:|--:|--:|--:|--:|");
    let sizes = [(5, 1, 1), (5, 1, 10), (5, 5, 1), (5, 5, 10), (49, 49, 1)];
    for (servers, files, millions) in sizes {
        let paths: Vec<String> = (0..files).map(|file| format!("{OUT}/{file}.log")).collect();
        write_logs(&paths, servers, millions * 1_000_000);
        let Run { report, peak_bytes } = Run::of(&format!("conform {}", paths.join(" ")));
        assert!(report.ok, "{report}");
        println!(
            "| {servers} | {files} | {} | {:.1} | {} |",
            report.events.expect("it read logs"),
            report.seconds,
            peak_bytes >> 20
        );
        for path in paths {
            std::fs::remove_file(path).expect("it was just written");
        }
    }
}

/// A healthy cluster, with every event and digest that the format has, until it has logged about `events`.
fn write_logs(paths: &[String], servers: u64, events: u64) {
    let create = |path| BufWriter::new(File::create(path).expect("it can be written"));
    let mut files: Vec<_> = paths.iter().map(create).collect();
    let mut log = |server: u64, event: &str, fields: String| {
        let file = &mut files[server as usize % paths.len()];
        writeln!(
            file,
            r#"{{"raftcheck":"{event}","server":{server},{fields}}}"#
        )
        .expect("it can be written");
    };
    let all: Vec<u64> = (0..servers).collect();
    for &server in &all {
        log(server, "start", r#""term":0,"last_index":0"#.to_owned());
        log(server, "config", format!(r#""voters":{all:?}"#));
    }
    for index in 1..=events.div_ceil(6 * servers - 2) {
        let term = index.div_ceil(TERM_LENGTH);
        let leader = term % servers;
        let followers = || all.iter().copied().filter(|&server| server != leader);
        if index % TERM_LENGTH == 1 {
            log(leader, "stand", format!(r#""term":{term}"#));
            for voter in followers() {
                log(voter, "vote", format!(r#""term":{term},"for":{leader}"#));
                log(
                    leader,
                    "got-vote",
                    format!(r#""term":{term},"from":{voter}"#),
                );
            }
            log(leader, "lead", format!(r#""term":{term}"#));
        }
        let at = format!(r#""index":{index}"#);
        for server in [leader].into_iter().chain(followers()) {
            log(
                server,
                "append",
                format!(r#"{at},"term":{term},"data":{index}"#),
            );
            log(server, "flush", at.clone());
        }
        for follower in followers() {
            log(follower, "ack", format!(r#"{at},"term":{term}"#));
            log(
                leader,
                "got-ack",
                format!(r#"{at},"term":{term},"from":{follower}"#),
            );
        }
        for server in [leader].into_iter().chain(followers()) {
            log(server, "commit", at.clone());
            log(server, "apply", format!(r#"{at},"state":{index}"#));
        }
    }
}
