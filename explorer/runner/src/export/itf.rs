//! A trace in the Informal Trace Format, which Apalache, Quint and their tools read.

use raftcheck_properties::{Cluster, View};
use raftcheck_system::numbering;
use serde_json::{Value, json};

use crate::trace::Trace;

type Variable<'a> = (&'a str, &'a dyn Fn(&View) -> Value);

fn int(number: impl ToString) -> Value {
    json!({ "#bigint": number.to_string() })
}

/// The variables have the names of the Raft paper. Each is a map from a server's name.
pub fn itf(trace: &Trace, cluster: &Cluster) -> Value {
    let log = |view: &View| {
        let entries = view.log.indexed().map(|(index, entry)| {
            json!({ "index": int(index), "term": int(entry.term), "value": cluster.content(entry).unwrap_or_default() })
        });
        entries.collect()
    };
    let variables: [Variable; 8] = [
        ("state", &|view| json!(view.role)),
        ("currentTerm", &|view| int(numbering::number(view.term))),
        ("votedFor", &|view| json!(view.voted_for.map_or("", |chosen| cluster.name(chosen)))),
        ("log", &log),
        ("snapshotIndex", &|view| int(view.log.compacted())),
        ("commitIndex", &|view| int(view.commit)),
        ("lastApplied", &|view| int(view.applied)),
        ("config", &|view| json!(cluster.config(&view.config))),
    ];
    let state = |steps: usize| {
        let action = steps.checked_sub(1).map_or("The run starts.", |last| &trace.steps[last].says);
        let (mut state, views) =
            (json!({ "#meta": { "index": steps }, "action": action }), trace.views_after(steps));
        for (name, read) in variables {
            let servers: Vec<Value> = cluster.names[..cluster.servers]
                .iter()
                .zip(&views)
                .map(|(server, view)| json!([server, read(view)]))
                .collect();
            state[name] = json!({ "#map": servers });
        }
        state
    };
    json!({
        "#meta": { "format": "ITF", "source": "raftcheck", "description": trace.spec.title.clone().unwrap_or_default() },
        "vars": variables.iter().map(|(name, _)| *name).chain(["action"]).collect::<Vec<_>>(),
        "states": (0..=trace.steps.len()).map(state).collect::<Vec<_>>(),
    })
}
