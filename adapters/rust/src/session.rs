//! Answering raftcheck's requests, one a line.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::panic::{self, AssertUnwindSafe};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{Disk, Entry, Input, Output, Server, Setup, Term, View};

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Request<Options> {
    Start {
        #[serde(flatten)]
        setup: Setup<Options>,
        history: Vec<Value>,
    },
    Input(Value),
}

/// The server in hand, between one request and the next.
pub struct Session<S: Server>(Option<(Setup<S::Options>, S)>);

impl<S: Server> Default for Session<S> {
    fn default() -> Self {
        Self(None)
    }
}

impl<S: Server> Session<S> {
    /// The reply to a `request`. A panic of the server is passed on.
    pub fn answer(&mut self, request: &[u8]) -> serde_json::Result<Vec<u8>> {
        let mut omits: &[&str] = &[];
        let inputs = match serde_json::from_slice(request)? {
            Request::Start { setup, history } => {
                let setup: Setup<S::Options> = setup;
                self.0 = Some((setup.clone(), S::boot(setup, Disk::default())));
                if history.is_empty() {
                    omits = S::OMITS;
                }
                history
            }
            Request::Input(input) => vec![input],
        };
        let (setup, server) = self.0.as_mut().expect("a server is in hand");
        let mut output = Output {
            sent: Vec::new(),
            served: Vec::new(),
            bound: None,
        };
        for input in inputs {
            output.sent.clear();
            output.served.clear();
            match input["kind"].as_str() {
                Some("boot") => *server = S::boot(setup.clone(), Disk::deserialize(input)?),
                Some("set-term") => server.set_term(Term::deserialize(&input["term"])?),
                _ => server.take(Input::deserialize(input)?, &mut output),
            }
        }
        if let Some(bound) = output.bound {
            return serde_json::to_vec(&json!({ "bound": bound }));
        }
        let view = server.view();
        let term = view.state.term.0;
        let sent = output.sent.into_iter().map(|(to, about, body)| {
            object([
                ("to", to.0.into()),
                ("term", term.into()),
                ("about", json!(about)),
                ("body", json!(body)),
            ])
        });
        let mut key = serde_json::to_value(&*server)?;
        omit(&mut key, S::OMITS);
        serde_json::to_vec(&object([
            ("view", shown(view)),
            ("key", key),
            ("omits", omits.into()),
            ("sent", sent.collect()),
            ("served", output.served.into()),
            ("steps", server.steps().into()),
            ("renames", true.into()),
            ("renumbers", (!server.has_queued_disk()).into()),
        ]))
    }
}

/// `json!` would copy each value.
fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    Value::from_iter(fields)
}

fn shown(view: View) -> Value {
    let log = |log: Vec<Entry>| -> Value {
        let entry = |entry: Entry| json!({ "term": entry.term.0, "data": entry.data, "config": entry.config });
        log.into_iter().map(entry).collect()
    };
    let indexes = |pick: fn((u64, u64)) -> u64| {
        let each = view.progress.iter();
        Map::from_iter(each.map(|(id, &both)| (id.0.to_string(), pick(both).into()))).into()
    };
    object([
        ("match", indexes(|both| both.0)),
        ("next", indexes(|both| both.1)),
        ("role", json!(view.role)),
        ("term", view.state.term.0.into()),
        ("vote", view.state.vote.map(|id| id.0).into()),
        ("log", log(view.state.log)),
        ("durable", view.durable.map(log).into()),
        ("compacted", view.state.compacted.into()),
        ("commit", view.state.commit.into()),
        ("applied", view.state.applied.into()),
    ])
}

fn omit(value: &mut Value, names: &[&str]) {
    match value {
        Value::Object(fields) => fields.retain(|name, field| {
            omit(field, names);
            !names.contains(&name.as_str())
        }),
        Value::Array(items) => items.iter_mut().for_each(|item| omit(item, names)),
        _ => {}
    }
}

thread_local! {
    /// A panic is an answer here, and not something to print.
    static LAST_PANIC: Cell<String> = Cell::default();
}

/// Answers the requests on stdin until it is closed.
pub fn serve<S: Server>() -> io::Result<()> {
    panic::set_hook(Box::new(|panic| {
        let place = panic.location().map(|at| {
            let file = at.file().rsplit(['/', '\\']).next().unwrap_or_default();
            format!(" (at {file}:{})", at.line())
        });
        let words = panic.payload_as_str().unwrap_or("a panic");
        LAST_PANIC.set(format!("{words}{}", place.unwrap_or_default()));
    }));
    let mut input = BufReader::new(io::stdin());
    let mut out = BufWriter::new(io::stdout().lock());
    let mut session = Session::<S>::default();
    let mut line = Vec::new();
    while input.read_until(b'\n', &mut line)? > 0 {
        let reply = panic::catch_unwind(AssertUnwindSafe(|| session.answer(&line)))
            .unwrap_or_else(|_| serde_json::to_vec(&json!({ "panic": LAST_PANIC.take() })))?;
        line.clear();
        out.write_all(&reply)?;
        out.write_all(b"\n")?;
        // Waking raftcheck costs more than a step, so requests that came together are answered together.
        if input.buffer().is_empty() {
            out.flush()?;
        }
    }
    Ok(())
}
