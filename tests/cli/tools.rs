//! `init`, `export`, `faults`, `schema` and `completions`.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;

use crate::{Desk, FIGURE_8, SMALL};

#[test]
fn the_starter_spec_holds_and_nothing_is_overwritten() {
    let desk = Desk::with(SMALL);
    desk.run("init").exits(0).says("raftcheck check raft.toml");
    desk.run("check raft.toml").exits(0).says("Goal reached");
    desk.run("init a.toml").complains("already exists");
    assert_eq!(desk.read("a.toml"), SMALL);
}

fn assert_starter_is_strong(flags: &str) {
    let desk = Desk::with("");
    desk.run(&format!("init {flags}")).exits(0);
    for fault in ["commit-old-term-by-count", "vote-not-durable"] {
        desk.run(&format!("check raft.toml --fault {fault}"))
            .exits(1)
            .says("violated");
    }
}

#[test]
fn a_starter_spec_catches_figure_8_and_a_forgotten_vote() {
    assert_starter_is_strong("");
    assert_starter_is_strong("--servers 5");
    let desk = Desk::with("");
    desk.run("init --servers 8").complains("1 to 7 servers");
    desk.run("init --profile zab").complains("etcd");
    desk.run("init --profile TiKV").exits(0);
    assert!(desk.read("raft.toml").contains("profile = \"tikv\""));
}

#[test]
#[ignore = "it takes minutes, so it runs nightly"]
fn so_does_that_of_each_profile() {
    assert_starter_is_strong("--profile etcd");
    assert_starter_is_strong("--profile tikv");
}

#[test]
fn a_variant_is_written_whole_or_not_at_all() {
    let desk = Desk::with("");
    desk.run("init --variant mine --git https://example.com/raftcheck")
        .exits(0);
    assert!(
        desk.read("mine/Cargo.toml")
            .contains("raftcheck = { git = \"https://example.com/raftcheck\" }")
    );
    assert!(
        desk.read("mine/Cargo.lock")
            .contains("name = \"stateright\"")
    );
    desk.run("check mine/specs")
        .complains("plain Raft has no parameters");
    desk.write("theirs/README.md", "theirs");
    desk.run("init --variant theirs")
        .complains("already exists");
    assert!(!desk.path().join("theirs/src").exists());
}

#[test]
fn itf_is_read_back_by_the_itf_crate() {
    #[derive(Deserialize)]
    struct Entry {
        #[serde(with = "itf::de::As::<itf::de::Integer>")]
        term: i64,
    }
    #[derive(Deserialize)]
    struct State {
        state: BTreeMap<String, String>,
        log: BTreeMap<String, Vec<Entry>>,
        action: String,
    }
    let desk = Desk::with(FIGURE_8);
    let steps = desk
        .run("check a.toml --json --fault commit-old-term-by-count")
        .result()["violation"]["steps"]
        .take();
    let trace: itf::Trace<State> = itf::trace_from_str(
        &desk
            .run("export reports/latest/a.trace.json --format itf")
            .exits(0)
            .stdout,
    )
    .unwrap();
    assert_eq!(steps, trace.states.len() - 1);
    let last = &trace.states.last().unwrap().value;
    let leader = &last.action[..1];
    assert_eq!(
        (&*last.state[leader], last.log[leader][0].term),
        ("leader", 2)
    );
}

#[test]
fn diagrams_show_every_step_and_keep_a_title_as_text() {
    let desk = Desk::with(format!("title = \"x;\\nparticipant <b>\"\n{SMALL}"));
    desk.run("check a.toml --fault vote-not-durable").exits(1);
    let export = |format: &str| {
        desk.run(&format!(
            "export reports/latest/a.trace.json --format {format}"
        ))
        .exits(0)
        .stdout
    };
    insta::assert_snapshot!(export("mermaid"));
    assert_eq!(
        [
            "class=\"event",
            "class=\"event culprit\"",
            "class=\"arrow\"",
            "class=\"reign\"",
            "class=\"crash\""
        ]
        .map(|part| export("svg").matches(part).count()),
        [7, 1, 4, 2, 1]
    );
}

#[test]
fn every_export_keeps_a_traces_loop_and_its_violation() {
    let desk = Desk::with("");
    desk.run("check split-votes --out o").exits(0);
    let saved = desk.json("o/split-votes.trace.json");
    let first = saved["loops_from"].as_u64().unwrap();
    let detail = saved["violation"]["detail"].as_str().unwrap();
    let export = |format| {
        desk.run(&format!(
            "export o/split-votes.trace.json --format {format}"
        ))
        .exits(0)
        .stdout
    };

    let itf: itf::Trace<itf::Value> = serde_json::from_str(&export("itf")).unwrap();
    assert_eq!(itf.loop_index, Some(first - 1));
    assert_eq!(
        [&itf.meta.other["violation"], &itf.meta.other["detail"]],
        ["split-votes-end", detail]
    );

    let mermaid = export("mermaid");
    let (_, looped) = mermaid
        .split_once("\n    loop for ever, in ever higher terms\n")
        .unwrap();
    assert!(
        looped
            .lines()
            .next()
            .unwrap()
            .contains(&format!(": {first}. "))
    );
    assert!(looped.contains("\n    end\n    Note over a0,a2: split-votes-end is broken."));

    let svg = export("svg");
    let picture = roxmltree::Document::parse(&svg).unwrap();
    let words: String = picture
        .descendants()
        .filter(|node| node.is_text())
        .flat_map(|node| node.text())
        .collect();
    assert!(
        words.contains(&format!("And from step {first} again")),
        "{words}"
    );
    assert!(
        words.contains(&format!("split-votes-end is broken. {detail}")),
        "{words}"
    );
}

#[test]
fn xml_and_mermaid_are_valid_whatever_the_text() {
    const ODD: &str = "\u{1}\u{b}\u{1b}[2J\u{fffe}\u{ffff}]]><&";
    let desk = Desk::with(format!("title = {}\n{SMALL}", Value::from(ODD)));
    desk.write("\u{fffe}.toml", format!("{SMALL}{} = 1", Value::from(ODD)));
    desk.run("check . --fault vote-not-durable").exits(2);
    roxmltree::Document::parse(&desk.read("reports/latest/junit.xml")).unwrap();

    // An adapter's names reach a trace in a step's words, and in its violation.
    let mut trace = desk.json("reports/latest/a.trace.json");
    trace["steps"][0]["says"] = ODD.into();
    trace["violation"]["detail"] = ODD.into();
    for title in [ODD, "", " "] {
        trace["spec"]["title"] = title.into();
        desk.write("odd.json", trace.to_string());
        roxmltree::Document::parse(&desk.run("export odd.json --format svg").exits(0).stdout)
            .unwrap();
        let mermaid = desk.run("export odd.json --format mermaid").exits(0).stdout;
        assert_eq!(mermaid.contains("title"), title == ODD);
        assert!(mermaid.is_ascii() && !mermaid.contains("#1;"), "{mermaid}");
    }
}

#[test]
fn faults_are_listed_with_what_they_break() {
    let faults = Desk::with("").run("faults --json").exits(0).results();
    let figure_8 = faults
        .iter()
        .find(|fault| fault["name"] == "commit-old-term-by-count")
        .unwrap();
    assert_eq!(
        [&figure_8["breaks"], &figure_8["spec"]],
        [
            "leader-completeness",
            "specs/faults/commit-old-term-by-count.toml"
        ]
    );
}

#[test]
fn editors_and_shells_get_their_help() {
    let desk = Desk::with("");
    let schema: Value = serde_json::from_str(&desk.run("schema").exits(0).stdout).unwrap();
    assert_eq!(
        schema["$defs"]["Bounds"]["required"],
        serde_json::json!(["terms", "entries"])
    );
    assert!(schema["$defs"]["Protocol"]["properties"]["back-off"].is_object());
    desk.run("completions bash").exits(0).says("--baseline");
}

/// So that the reference cannot fall behind the code.
#[test]
fn the_docs_name_every_key_property_and_milestone() {
    let schema: Value = serde_json::from_str(&Desk::with("").run("schema").stdout).unwrap();
    let docs = [
        include_str!("../../docs/specs.md"),
        include_str!("../../docs/model.md"),
    ]
    .concat();
    let tables = schema["$defs"]
        .as_object()
        .unwrap()
        .values()
        .chain([&schema]);
    let keys = tables
        .filter_map(|table| table["properties"].as_object())
        .flat_map(|keys| keys.keys().map(String::as_str));
    let choices = ["Property", "Milestone"]
        .iter()
        .flat_map(|kind| schema["$defs"][kind]["oneOf"].as_array().unwrap());
    let names = choices.flat_map(|choice| {
        choice["enum"]
            .as_array()
            .map_or_else(|| vec![&choice["const"]], |names| names.iter().collect())
    });
    let is_named =
        |name: &str| docs.contains(&format!("`{name}`")) || docs.contains(&format!("`[{name}]`"));
    let missing: Vec<&str> = keys
        .chain(names.map(|name| name.as_str().unwrap()))
        .filter(|name| !is_named(name))
        .collect();
    assert_eq!(missing, [""; 0]);
}
