//! How long each command and each of the explorer's requests takes, on a short trace and a long one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Instant;

use raftcheck::trace::Trace;
use serde_json::{Value, json};

use crate::run::{OUT, Run, raftcheck};

const REPEATS: usize = 5;

fn median_ms(mut work: impl FnMut()) -> f64 {
    let mut time = |_| {
        let start = Instant::now();
        work();
        start.elapsed().as_secs_f64() * 1000.0
    };
    let mut times: [f64; REPEATS] = std::array::from_fn(&mut time);
    times.sort_by(f64::total_cmp);
    times[REPEATS / 2]
}

fn command_ms(words: &str) -> f64 {
    median_ms(|| {
        assert!(
            matches!(
                raftcheck(words).output().expect("it runs").status.code(),
                Some(0 | 1)
            ),
            "{words}"
        )
    })
}

fn request_ms(host: &str, what: &str, question: &Value) -> f64 {
    let body = question.to_string();
    let head = format!(
        "POST /api/{what} HTTP/1.0\r\nHost: {host}\r\nContent-Type: application/json\r\nContent-Length: {}",
        body.len()
    );
    median_ms(|| {
        let mut stream = TcpStream::connect(host).expect("it listens");
        let mut answer = String::new();
        stream
            .write_all(format!("{head}\r\n\r\n{body}").as_bytes())
            .and_then(|()| stream.read_to_string(&mut answer))
            .expect("it answers");
        assert!(answer.contains("{\"ok\":"), "{answer}");
    })
}

/// The times of all that is done with the trace that `words` finds, and its length.
fn with_trace(words: &str) -> (usize, Vec<(&'static str, f64)>) {
    let path = Run::of(words)
        .report
        .violation
        .and_then(|found| found.trace)
        .expect("a trace");
    let trace = Trace::read(path.as_ref()).expect("it reads");
    let mut explorer = raftcheck("explore --no-open")
        .arg(&path)
        .spawn()
        .expect("it starts");
    let line = BufReader::new(explorer.stdout.take().expect("it is piped"))
        .lines()
        .next()
        .and_then(Result::ok)
        .expect("an address");
    let host = line.split('/').nth(2).expect("a host");
    let place = json!({ "spec": trace.spec, "moves": trace.moves() });
    let times = vec![
        (
            "finding it and writing its reports",
            command_ms(&format!("{words} --out {OUT}")),
        ),
        ("`replay`", command_ms(&format!("replay {path}"))),
        ("`export` as a page", command_ms(&format!("export {path}"))),
        (
            "the explorer's first page",
            request_ms(host, "library", &json!({})),
        ),
        (
            "opening it in the explorer",
            request_ms(host, "walk", &place),
        ),
        (
            "listing the next steps there",
            request_ms(host, "choices", &place),
        ),
    ];
    explorer
        .kill()
        .and_then(|()| explorer.wait())
        .expect("it ends");
    (trace.steps.len(), times)
}

pub fn main() {
    println!(
        "\nA tiny spec, from start to exit: {:.0} ms.",
        command_ms(&format!("check single-server --out {OUT}"))
    );
    for spec in [
        "specs/quick/log.toml",
        "specs/deep/everything-on-seven.toml --set bounds.walks=1000000",
    ] {
        let report = Run::of(&format!("simulate {spec} --threads 2 --timeout 10s")).report;
        println!(
            "Simulating {}: {:.0} steps a second.",
            report.spec,
            report.transitions as f64 / report.seconds
        );
    }
    let long = "simulate specs/quick/log.toml --set cluster.servers=7 --set bounds.entries=6 --set invariants.i=servers.exists(s,s.commit<6)";
    let [(short_steps, short), (long_steps, long)] =
        ["check vote-not-durable", long].map(with_trace);
    println!("\n| milliseconds for | {short_steps} steps | {long_steps} steps |\n|---|--:|--:|");
    short
        .into_iter()
        .zip(long)
        .for_each(|((what, short), (_, long))| println!("| {what} | {short:.0} | {long:.0} |"));
}
