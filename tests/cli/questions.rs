//! A spec's own invariants and goals.

use serde_json::{Value, json};

use crate::{Desk, SMALL};

fn asking(table: &str, expression: &str) -> Desk {
    Desk::with(format!("{SMALL}{table}.Mine = {expression:?}\n"))
}

#[test]
fn every_answer_is_the_same_with_reductions_as_without() {
    let questions = [
        (
            "servers.all(s, s.commit <= s.last_index && size(s.log) == s.last_index)",
            true,
        ),
        (
            "servers.all(a, servers.all(b, a.commit == 0 || b.commit == 0 || a.log[0].term == b.log[0].term))",
            true,
        ),
        ("servers.filter(s, s.role == 'leader').size() <= 1", false),
        (
            "!(A.role == 'leader' && C.role == 'leader' && A.term < C.term)",
            false,
        ),
        ("!(B.commit == 1 && A.last_index == 0)", false),
        ("servers[1].last_index <= servers[2].last_index", false),
        ("servers.map(s, s.last_index) != [0, 1, 0]", false),
        ("servers.all(s, s.log.all(e, e.term != 2))", false),
        ("servers.all(s, s.vote != 'C' || s.term > 0)", true),
    ];
    for (expression, holds) in questions {
        for flags in ["", "--no-reduce"] {
            let output = asking("invariants", expression).run(&format!(
                "check a.toml --set bounds.candidates=1 --set protocol.appends=whole-log {flags}"
            ));
            assert_eq!(
                output.code,
                i32::from(!holds),
                "{expression} {flags}\n{}{}",
                output.stdout,
                output.stderr
            );
        }
    }
}

#[test]
fn a_reduction_is_off_only_where_an_expression_needs_that_and_the_verdict_says_so() {
    let check = |expression: &str, flags: &str| {
        asking("invariants", expression)
            .run(&format!("check a.toml --json {flags}"))
            .result()
    };
    let closes = |result: &Value| {
        result["reductions"]
            .as_array()
            .unwrap()
            .contains(&json!("one-term-at-a-time"))
    };
    let ordered = check(
        "servers.all(s, s.log.all(e, e.term <= s.log[s.last_index - 1].term))",
        "--set bounds.terms=unbounded",
    );
    assert_eq!(
        (&ordered["verdict"], &ordered["notes"], closes(&ordered)),
        (&json!("holds"), &json!([]), true)
    );
    let named = check("A.commit <= 1", "");
    assert_eq!(
        (&named["notes"], closes(&named)),
        (
            &json!(["`Mine` singles out A, so symmetry leaves A alone."]),
            true
        )
    );
    let forgotten = check("servers.all(s, s.role != 'leader' || s.vote == s.name)", "");
    assert!(
        forgotten["notes"][0]
            .as_str()
            .unwrap()
            .contains("reads `role`, which closing a term forgets")
            && !closes(&forgotten)
    );
    let unbounded = "--set bounds.terms=unbounded --set cluster.servers=2";
    assert_eq!(
        check("servers.all(s, s.log.all(e, e.term < 3))", unbounded)["verdict"],
        "violated"
    );
    assert_eq!(
        check("servers.all(s, s.log.all(e, e.term < 9))", unbounded)["verdict"],
        "incomplete"
    );
}

#[test]
fn a_broken_invariant_is_named_and_one_that_cannot_be_evaluated_is_broken() {
    asking("invariants", "servers.all(s, s.commit == 0)")
        .run("check a.toml")
        .exits(1)
        .says("`Mine` is false: servers.all(s, s.commit == 0)");
    asking("invariants", "A.log[0].index == 1")
        .run("check a.toml")
        .exits(1)
        .says("`Mine` cannot be evaluated");
}

#[test]
fn a_goal_that_is_reached_comes_with_a_trace() {
    let desk = asking("goals", "C.commit == 1 && C.role == 'candidate'");
    desk.run("check a.toml")
        .exits(0)
        .says("Goal reached in 8 steps: Mine.")
        .says("C times out and stands for term 2.");
    desk.run("replay reports/latest/a-goal.trace.json").exits(0);
    asking("goals", "A.commit == 2")
        .run("check a.toml")
        .exits(1)
        .says("No run reaches the goal: Mine.");
}

#[test]
fn a_type_error_is_bad_input_even_where_no_state_would_reach_it() {
    let cases = [
        (
            "true || servers.all(s, s.log.all(e, e.term == 'leader'))",
            "expected a term, found a role",
        ),
        ("A.commit", "expected true or false, found a number"),
        ("A.comit == 1", "a server has no field `comit`"),
        ("X.commit == 1", "there is no variable `X`"),
        ("A.role == 'Leader'", "neither a role"),
        ("A.name < B.name", "only numbers and terms have an order"),
        ("A.name.startsWith('A')", "`startsWith` cannot be called"),
        ("A.commit ==", "not valid CEL"),
        (
            &format!("{}true{}", "servers.all(s, ".repeat(6), ")".repeat(6)),
            "at most 5",
        ),
        (
            &format!("{}true{}", "(".repeat(900), ")".repeat(900)),
            "not valid CEL",
        ),
    ];
    for (expression, cause) in cases {
        asking("goals", expression)
            .run("check a.toml")
            .complains("a.toml:4: goals.Mine: ")
            .complains(cause);
    }
}

/// The exit code, which must be the same with reductions and without.
#[track_caller]
fn exit_code(spec: &str) -> i32 {
    let [reduced, plain] =
        ["", "--no-reduce"].map(|flags| Desk::with(spec).run(&format!("check a.toml {flags}")));
    assert_eq!(
        reduced.code, plain.code,
        "{}{}{}",
        reduced.stdout, plain.stdout, reduced.stderr
    );
    reduced.code
}

#[test]
fn an_invariant_is_checked_whatever_properties_lists() {
    let spec = format!("properties = ['election-safety']\n{SMALL}invariants.never = 'false'");
    Desk::with(spec)
        .run("check a.toml")
        .exits(1)
        .says("violated: invariants");
}

#[test]
fn an_invariant_is_judged_only_inside_the_bounds() {
    let spec = |candidates| {
        format!(
            "cluster.servers = 3\nbounds = {{ terms = 1, entries = 0, candidates = {candidates} }}\n\
             invariants.alone = \"servers.filter(s, s.role == 'candidate').size() <= 1\""
        )
    };
    assert_eq!(
        [1, 2].map(|candidates| exit_code(&spec(candidates))),
        [0, 1]
    );
}

#[test]
fn a_goal_is_reached_only_inside_the_bounds() {
    let spec = |wipes| {
        format!(
            "script = ['A wins an election with B', 'A appends an entry', 'A replicates to B']\n\
             cluster.servers = 2\nbounds = {{ terms = 1, entries = 1, wipes = {wipes} }}\n\
             goals.all-lost = 'servers.all(s, s.last_index == 0)'"
        )
    };
    assert_eq!([1, 2].map(|wipes| exit_code(&spec(wipes))), [1, 0]);
}

#[test]
fn closing_terms_lets_no_server_pass_the_bound_on_candidates() {
    // C never hears of term 1, so it can stand for term 2 only by being a second candidate in term 1.
    let spec = |candidates, question| {
        format!(
            "script = ['A wins an election with B', 'A appends an entry', 'A replicates to B']\n\
             cluster.servers = 3\nbounds = {{ terms = 2, entries = 1, candidates = {candidates} }}\n\
             failures = {{ partition = [['A', 'B'], ['B', 'C']], crashes = false }}\n{question}"
        )
    };
    let codes = |question| [1, 2].map(|candidates| exit_code(&spec(candidates, question)));
    assert_eq!(
        codes("expect.avoids = ['outdated-candidate-refused']"),
        [0, 1]
    );
    assert_eq!(
        codes("expect.reaches = ['outdated-candidate-refused']"),
        [1, 0]
    );

    let fork = "cluster.servers = 3\nbounds = { terms = 2, entries = 1, candidates = 1 }\n\
        failures = { partition = [['A', 'B'], ['B', 'C']], crashes = false }\n\
        invariants.no-fork = '!(A.log.exists(e, e.term == 1) && B.last_index == 0 && C.log.exists(e, e.term == 2))'";
    assert_eq!(exit_code(fork), 0);
}

#[test]
fn a_server_may_have_any_name() {
    for name in [
        "node-1", "leader", "10.0.0.1", "1", "in", "größe", "servers",
    ] {
        let spec = |expression: String| {
            format!(
                "cluster.servers = ['{name}', 'node-10']\nbounds = {{ terms = 1, entries = 1 }}\ninvariants.mine = \"{expression}\""
            )
        };
        let holds =
            format!("{name}.role != 'leader' || node-10.vote == '{name}' && {name}.commit <= 1");
        assert_eq!(exit_code(&spec(holds)), 0, "{name}");
        assert_eq!(
            exit_code(&spec(format!("{name}.role != 'leader'"))),
            1,
            "{name}"
        );
        let by_name =
            format!("!servers.exists(s, s.name == '{name}' && s.role in ['leader', 'candidate'])");
        assert_eq!(exit_code(&spec(by_name)), 1, "{name}");
    }
}
