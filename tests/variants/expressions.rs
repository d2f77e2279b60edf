//! What expressions can ask of states and of steps.

use raftcheck::{checker, protocol};

use crate::{SMALL, assert_says, broken, closes_terms};

const PAIR: &str = "cluster.servers = 2\nbounds = { terms = 2, entries = 2, candidates = 1 }\n";

#[track_caller]
fn assert_answers(spec: &str, table: &str, questions: &[(&str, bool)]) {
    for (expression, holds) in questions {
        let verdict = broken(
            &protocol(),
            &format!("{spec}\n{table}.mine = {expression:?}"),
        );
        assert_eq!(
            verdict.as_deref(),
            (!holds).then_some(table),
            "{expression}"
        );
    }
}

#[test]
fn an_invariant_sees_a_leaders_records() {
    assert_answers(
        PAIR,
        "invariants",
        &[
            (
                "servers.all(s, s.match_index.all(f, s.match_index[f] < s.next_index[f]))",
                true,
            ),
            (
                "servers.all(s, s.match_index.all(f, s.match_index[f] + 1 == s.next_index[f]))",
                false,
            ),
            (
                "servers.all(s, (s.role == 'leader') == (size(s.match_index) == 1))",
                true,
            ),
            (
                "has(A.match_index.B) == ('B' in A.next_index) && !('A' in A.match_index)",
                true,
            ),
            ("!has(B.match_index.A) || B.match_index.A < 2", false),
            (
                "servers.all(s, {'follower': 0, 'candidate': 0, 'leader': 1}[s.role] == s.next_index.size())",
                true,
            ),
        ],
    );
}

#[test]
fn an_invariant_sees_the_disk_the_state_machine_and_outside_calls() {
    let on_disk = ("servers.all(s, s.flushed == s.last_index)", true);
    assert_answers(PAIR, "invariants", &[on_disk]);
    let one = |more: &str| format!("cluster.servers = 1\nbounds = {{ terms = 1, {more} }}\n");
    assert_answers(
        &(one("entries = 2") + "protocol.disk = 'queued'"),
        "invariants",
        &[(on_disk.0, false), ("A.commit <= A.flushed", true)],
    );
    assert_answers(
        &one("entries = 2, writes = 1"),
        "invariants",
        &[
            ("A.values.x == 1", false),
            (
                "A.values.all(key, A.applied > 0 || A.values[key] == 1)",
                true,
            ),
        ],
    );
    assert_answers(
        &(one("entries = 3, writes = 1") + "clients.commands = ['order']"),
        "invariants",
        &[
            ("calls.size() == 0", false),
            (
                "calls.all(a, calls.all(b, a.effect != b.effect || a.owner == b.owner))",
                true,
            ),
        ],
    );
}

#[test]
fn a_transition_sees_one_step_and_what_it_sent() {
    assert_answers(
        PAIR,
        "transitions",
        &[
            ("after.term >= before.term", true),
            ("after.commit >= before.commit", false),
            (
                "after.commit >= before.commit || step.kind == 'restart'",
                true,
            ),
            (
                "before.match_index.all(f, !(f in after.match_index) || after.match_index[f] >= before.match_index[f])",
                true,
            ),
            (
                "sent.all(m, m.term == after.term && m.from == after.name && m.to != m.from)",
                true,
            ),
            (
                "sent.all(m, m.kind != 'append' || m.last <= after.last_index && m.last - m.prev <= 1)",
                true,
            ),
            ("sent.all(m, !has(m.granted) || m.granted)", false),
            // Only a step into a higher term from what closing forgets shows this.
            (
                "!(before.role == 'leader' && after.term > before.term)",
                false,
            ),
            ("!(step.from == 'B' && after.commit == 2)", false),
            ("sent.all(m, m.last >= 0)", false),
        ],
    );
}

#[test]
fn a_goal_can_be_required_to_be_unreachable() {
    let check = |goal: &str| {
        checker()
            .check_text(&format!(
                "{SMALL}goals.Bad = {goal:?}\nexpect.unreachable = ['Bad']"
            ))
            .unwrap()
    };
    let never = check("servers.exists(s, s.commit > s.last_index)");
    assert!(
        never.ok && never.goals.is_empty() && closes_terms(&never),
        "{never}"
    );
    let reached = check("servers.all(s, s.commit == 1)");
    assert!(!reached.ok);
    assert_says(&reached, "`Bad` must be unreachable, and is true here");
    assert_says(&check("A.log[5].index == 1"), "`Bad` cannot be evaluated");
}

#[test]
fn a_long_expression_gets_lines_of_its_own() {
    let long = "servers.all(s, s.commit == 0 && s.commit <= s.last_index && s.applied <= s.commit\n  \
                && s.compacted <= s.applied && s.last_index <= 5)";
    let report = checker()
        .check_text(&format!("{SMALL}invariants.long = {long:?}"))
        .unwrap();
    assert_says(
        &report,
        "`long` is false:\n      servers.all(s, s.commit == 0 && ",
    );
    assert_says(&report, "\n      && s.compacted <= s.applied");
}

#[test]
fn a_mistake_is_named_before_the_search() {
    for (table, expression, cause) in [
        (
            "invariants",
            "servers.all(s, s.matched['B'] > 0)",
            "a server has no field `matched`",
        ),
        (
            "invariants",
            "has(A.matched)",
            "a server has no field `matched`",
        ),
        ("invariants", "has(A.vote)", "`has` would always be true"),
        ("invariants", "A.match_index['X'] == 0", "neither a role"),
        (
            "invariants",
            "A.match_index.map(f, f)[0] == 'B'",
            "has no order",
        ),
        (
            "invariants",
            "A.values.y == 1",
            "the state machine has no field `y`",
        ),
        ("invariants", "A.own.x == 1", "only a variant has"),
        ("invariants", "calls.size() == 0", "there are no `calls`"),
        (
            "invariants",
            "after.term > 0",
            "there is no variable `after`",
        ),
        (
            "transitions",
            "A.term > 0",
            "The variables are: before, after, step, sent",
        ),
        ("transitions", "step.kind != 'crash'", "is no kind of step"),
        (
            "transitions",
            "sent.all(m, m.index > 0)",
            "a message has no field `index`",
        ),
    ] {
        let error = checker()
            .check_text(&format!("{SMALL}{table}.mine = {expression:?}"))
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    let error = checker()
        .check_text(&format!("{SMALL}expect.violates = 'transitions'"))
        .unwrap_err();
    assert!(
        error
            .to_string()
            .contains("nothing to judge without [transitions]"),
        "{error}"
    );
}
