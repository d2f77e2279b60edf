//! A trace in the Informal Trace Format, which Apalache, Quint and their tools read.

use raftcheck_properties::{Roster, View};
use raftcheck_system::numbering;
use serde_json::{Value, json};

use super::diagram::loop_start;
use crate::trace::Trace;

type Variable<'a> = (&'a str, &'a dyn Fn(&View) -> Value);

fn int(number: impl ToString) -> Value {
    json!({ "#bigint": number.to_string() })
}

/// The variables have the names of the Raft paper. Each is a map from a server's name.
pub fn itf(trace: &Trace, roster: &Roster) -> Value {
    let log = |view: &View| {
        let entries = view.log.indexed().map(|(index, entry)| {
            json!({ "index": int(index), "term": int(entry.term), "value": roster.content(entry).unwrap_or_default() })
        });
        entries.collect()
    };
    let variables: [Variable; 8] = [
        ("state", &|view| json!(view.role)),
        ("currentTerm", &|view| int(numbering::number(view.term))),
        ("votedFor", &|view| {
            json!(view.voted_for.map_or("", |chosen| roster.name(chosen)))
        }),
        ("log", &log),
        ("snapshotIndex", &|view| int(view.log.compacted())),
        ("commitIndex", &|view| int(view.commit)),
        ("lastApplied", &|view| int(view.applied)),
        ("config", &|view| json!(roster.config(&view.config))),
    ];
    let state = |steps: usize| {
        let action = steps
            .checked_sub(1)
            .map_or("The run starts.", |last| &trace.steps[last].says);
        let mut state = json!({ "#meta": { "index": steps }, "action": action });
        let views = trace.views_after(steps);
        for (name, read) in variables {
            let servers: Vec<Value> = roster.names[..roster.servers]
                .iter()
                .zip(&views)
                .map(|(server, view)| json!([server, read(view)]))
                .collect();
            state[name] = json!({ "#map": servers });
        }
        state
    };
    let mut itf = json!({
        "#meta": meta(trace),
        "vars": variables.iter().map(|(name, _)| *name).chain(["action"]).collect::<Vec<_>>(),
        "states": (0..=trace.steps.len()).map(state).collect::<Vec<_>>(),
    });
    // The loop goes back to the state before its first step. Each round has higher terms.
    if let Some(first_step) = loop_start(trace) {
        itf["loop"] = json!(first_step - 1);
    }
    itf
}

/// Readers take only strings here. `status` is Quint's word for how a trace ends.
fn meta(trace: &Trace) -> Value {
    let description = trace.spec.title.clone().unwrap_or_default();
    let mut meta = json!({ "format": "ITF", "source": "raftcheck", "description": description });
    if let Some(violation) = &trace.violation {
        meta["status"] = json!("violation");
        meta["violation"] = json!(violation.property);
        meta["detail"] = json!(violation.detail);
    }
    if let Some(goal) = &trace.goal {
        meta["goal"] = json!(goal.to_string());
    }
    meta
}
