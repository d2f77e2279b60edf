//! An adapter for raft-rs, the `raft` crate. docs/adapters.md has the protocol that it speaks.

mod disk;
mod letters;
mod server;

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::panic::{self, AssertUnwindSafe};

use serde::Deserialize;
use serde_json::json;

use disk::Members;
use server::{Cue, Options, Server};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Request {
    Start {
        id: u64,
        config: Members,
        options: Options,
        history: Vec<Cue>,
    },
    Input(Cue),
}

thread_local! {
    /// A panic is an answer here, and not something to print.
    static LAST_PANIC: Cell<String> = Cell::default();
}

fn main() -> io::Result<()> {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| {
            format!(
                " (at {}:{})",
                at.file().rsplit(['/', '\\']).next().unwrap_or_default(),
                at.line()
            )
        });
        LAST_PANIC.set(format!(
            "{}{}",
            panic.payload_as_str().unwrap_or("a panic"),
            place.unwrap_or_default()
        ));
    }));
    let mut input = BufReader::new(io::stdin());
    let mut out = BufWriter::new(io::stdout().lock());
    let mut server = None;
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        let request = serde_json::from_str(&line)?;
        line.clear();
        let mut bytes = panic::catch_unwind(AssertUnwindSafe(|| answer(&mut server, request)))
            .unwrap_or_else(|_| serde_json::to_vec(&json!({ "panic": LAST_PANIC.take() })))?;
        bytes.push(b'\n');
        out.write_all(&bytes)?;
        // Waking raftcheck costs more than a step, so requests that came together are answered together.
        if input.buffer().is_empty() {
            out.flush()?;
        }
    }
    Ok(())
}

fn answer(in_hand: &mut Option<Server>, request: Request) -> serde_json::Result<Vec<u8>> {
    let server = match request {
        Request::Start {
            id,
            config,
            options,
            history,
        } => {
            let server = in_hand.insert(Server::new(id, config, options));
            history.into_iter().for_each(|cue| server.take(cue));
            server
        }
        Request::Input(cue) => {
            let server = in_hand.as_mut().expect("a server has been started");
            server.take(cue);
            server
        }
    };
    serde_json::to_vec(&server.reply())
}
