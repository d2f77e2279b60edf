//! Logs in raftcheck's own format, written by hand.

use itertools::Itertools;
use raftcheck_conform::Rule::{self, *};
use raftcheck_conform::judge_files;

use crate::{breach, conforms_in_any_form, file_each, judge};

/// Expands lines such as `a ack term=1 index=2`, which are apart by semicolons or line ends. A list of
/// servers is spelled as their letters.
fn log(shorthand: &str) -> String {
    let list = |letters: &str| format!("{:?}", letters.chars().map(String::from).collect_vec());
    let field = |pair: &str| match pair.split_once('=').unwrap() {
        ("voters", letters) => format!("\"voters\":{}", list(letters)),
        ("config", letters) => format!("\"config\":{{\"voters\":{}}}", list(letters)),
        (key, value) if value == "true" || value.parse::<u64>().is_ok() => {
            format!("{key:?}:{value}")
        }
        (key, value) => format!("{key:?}:{value:?}"),
    };
    let line = |line: &str| {
        let mut words = line.split_whitespace();
        let (server, event) = words.next_tuple()?;
        let fields = words.map(field).join(",");
        Some(format!(
            "{{\"raftcheck\":{event:?},\"server\":{server:?},{fields}}}\n"
        ))
    };
    shorthand.split([';', '\n']).filter_map(line).collect()
}

/// a leads term 1 by b's vote. Index 1 is committed, and a and b have index 2.
const OPENING: &str = "
    a start term=0 last_index=0 receipts=true; a config voters=abc; a flush index=0
    b start term=0 last_index=0 receipts=true; b config voters=abc; b flush index=0
    c start term=0 last_index=0 receipts=true; c config voters=abc; c flush index=0
    a stand term=1; b vote term=1 for=a; a got-vote term=1 from=b; a lead term=1
    a append index=1 term=1 data=x; a flush index=1
    b append index=1 term=1 data=x; b flush index=1; b ack term=1 index=1
    a got-ack term=1 index=1 from=b; a commit index=1; a apply index=1 state=s
    a append index=2 term=1; b append index=2 term=1
";

const B_LEADS: &str =
    "b stand term=2; c vote term=2 for=b; b got-vote term=2 from=c; b lead term=2";

/// Steps after the opening, of which only the last breaks a rule.
fn mistakes() -> Vec<(Rule, String)> {
    let after_opening = [
        (OneVoteATerm, "c stand term=1; b vote term=1 for=c"),
        (OneVoteATerm, "b stand term=1"),
        (VoteForUpToDate, "c stand term=2; b vote term=2 for=c"),
        (
            VoteForUpToDate,
            "b vote term=2 for=z last_index=1 last_term=1",
        ),
        (ElectedByQuorum, "b stand term=2; b lead term=2"),
        (ElectedByQuorum, "b stand term=2; b got-vote term=2 from=c"),
        (
            ElectedByQuorum,
            "b stand term=2; c vote term=2 for=b; b lead term=2",
        ),
        (LeaderAppendOnly, "a truncate index=2"),
        (LeaderAppendOnly, "a append index=2 term=1"),
        (LogMatching, "b append index=3 term=1"),
        (LogMatching, "c append index=2 term=1"),
        (LogMatching, "c append index=1 term=1 data=y"),
        (AckOfHeld, "c ack term=1 index=1"),
        (AckOnDisk, "b ack term=1 index=2"),
        (KeepsAcknowledged, "b truncate index=1"),
        (CommittedOnQuorum, "a flush index=2; a commit index=2"),
        (CommittedOnQuorum, "a got-ack term=1 index=2 from=b"),
        (
            CommittedOnQuorum,
            "b flush index=2; b ack term=1 index=2; a got-ack term=1 index=2 from=b; a commit index=2",
        ),
        (CommitAsTold, "b commit index=2"),
        (CommitAsTold, "b commit index=1 leader_commit=0"),
        (StateMachineSafety, "c commit index=1"),
        (StateMachineSafety, "b apply index=1"),
        (
            StateMachineSafety,
            "b commit index=1; b apply index=1 state=t",
        ),
        (Monotonicity, "b follow term=0"),
        (Monotonicity, "a commit index=0"),
        (NothingForgotten, "b start term=1 last_index=2 last_term=1"),
        (NothingForgotten, "b start term=1 vote=a last_index=0"),
        (NothingForgotten, "a start term=1 vote=a last_index=0"),
        (
            NothingForgotten,
            "c append index=1 term=1; c flush index=1; c ack term=1 index=1; c start term=0 last_index=1",
        ),
        (SnapshotIntegrity, "b snapshot index=2 term=1"),
        (SnapshotIntegrity, "c snapshot index=1 term=2"),
        (SnapshotIntegrity, "c snapshot index=1 term=1 config=ab"),
        (SnapshotIntegrity, "c snapshot index=1 term=1 state=t"),
        (ConfigFromLog, "b config voters=b"),
        (
            ConfigFromLog,
            "a append index=3 term=1 config=ab; b append index=3 term=1 config=ab; b config voters=ab; b snapshot index=1 term=1; b config voters=abc",
        ),
        (
            OneChangeAtATime,
            "a append index=3 term=1 config=abcd; a append index=4 term=1 config=abcde",
        ),
        (ChangesOverlap, "a append index=3 term=1 config=abcde"),
        (ElectionSafety, "z start term=1 last_index=0 running=leader"),
        (
            LeaderCompleteness,
            "z start term=2 last_index=0 running=leader",
        ),
    ];
    let in_term_2 = [
        (
            CommitInOwnTerm,
            "b flush index=2; a ack term=2 index=1; b got-ack term=2 index=1 from=a; b commit index=1",
        ),
        (
            AckOfHeld,
            "a append index=3 term=1; a flush index=3; a ack term=2 index=3",
        ),
        (
            LogMatching,
            "b append index=3 term=2; a append index=3 term=1; a follow term=2; b append index=4 term=2; a append index=4 term=2",
        ),
    ];
    let first = after_opening.map(|(rule, steps)| (rule, format!("{OPENING}{steps}")));
    let later = in_term_2.map(|(rule, steps)| (rule, format!("{OPENING}{B_LEADS};{steps}")));
    first.into_iter().chain(later).collect()
}

#[test]
fn each_rule_is_broken_at_its_step_and_not_before() {
    for (rule, steps) in mistakes() {
        let log = log(&steps);
        let lines = log.lines().collect_vec();
        let last = lines[lines.len() - 1];
        assert_eq!(breach(&[&log]), Some((rule, lines.len() as u64)), "{last}");
        conforms_in_any_form(&lines[..lines.len() - 1].join("\n"), 0);
    }
    let tried = mistakes()
        .into_iter()
        .map(|(rule, _)| rule)
        .sorted()
        .dedup();
    assert_eq!(tried.collect_vec(), <Rule as strum::VariantArray>::VARIANTS);
}

#[test]
fn a_commit_before_its_acknowledgement_is_wrong_even_if_that_follows() {
    let lucky = "a flush index=2; a commit index=2
        b flush index=2; b ack term=1 index=2; a got-ack term=1 index=2 from=b";
    let log = log(&format!("{OPENING}{lucky}"));
    assert_eq!(breach(&file_each(&log)).unwrap().0, CommittedOnQuorum);

    // With no receipts, the log cannot tell, and must not pass the rule.
    let log = log.replace(",\"receipts\":true", "");
    let log = log.lines().filter(|line| !line.contains("got-")).join("\n");
    let outcome = judge(&[log]).outcome;
    assert!(outcome.breach.is_none());
    let counted = &outcome.rules[&CommittedOnQuorum];
    assert_eq!((counted.kept, counted.unjudged), (0, 2));
}

#[test]
fn one_commit_may_pass_a_configuration_only_if_the_old_voters_have_that() {
    let removal = "a append index=3 term=1 config=ab; a append index=4 term=1; a flush index=4
        b append index=3 term=1 config=ab; b flush index=3; b ack term=1 index=3
        a got-ack term=1 index=3 from=b; a commit index=3; a config voters=ab
        a append index=5 term=1 config=a; a append index=6 term=1; a flush index=6;";
    let acknowledged = "b append index=4 term=1 count=2; b flush index=5; b ack term=1 index=5
        a got-ack term=1 index=5 from=b;";
    let commit = "a commit index=6";
    assert_eq!(
        breach(&[log(&[OPENING, removal, acknowledged, commit].concat())]),
        None
    );
    let found = breach(&[log(&[OPENING, removal, commit].concat())]);
    assert_eq!(found.unwrap().0, CommittedOnQuorum);
}

#[test]
fn of_several_steps_that_wait_the_earliest_is_blamed() {
    let steps = "b commit index=2; b stand term=2; b got-vote term=2 from=c; b lead term=2; b append index=3 term=2
        c vote term=2 for=b; c snapshot index=3 term=2";
    let files = file_each(&log(&format!("{OPENING}a follow term=2;{steps}")));
    assert_eq!(breach(&files).unwrap().0, CommitAsTold);
}

#[test]
fn a_commit_is_held_against_a_later_leader_that_was_judged_first() {
    let steps = "z start term=2 last_index=1 last_term=1 running=leader
        a flush index=2; b flush index=2; b ack term=1 index=2; a got-ack term=1 index=2 from=b; a commit index=2";
    let log = log(&format!("{OPENING}{steps}"));
    assert_eq!(breach(&[log]).unwrap().0, LeaderCompleteness);
}

#[test]
fn a_queued_acknowledgement_may_be_lost_unless_it_was_received() {
    let queued = format!("{OPENING}b ack term=1 index=2 queued=true;");
    let restart = "b start term=1 vote=a last_index=1;";
    let receipt = "a got-ack term=1 index=2 from=b;";
    let again = "b append index=2 term=1; b ack term=1 index=2 queued=true;";
    conforms_in_any_form(&log(&[&queued, restart, again, receipt].concat()), 0);
    for steps in [
        [&queued, receipt, restart, again],
        [&queued, restart, receipt, ""],
    ] {
        assert_eq!(breach(&[log(&steps.concat())]).unwrap().0, NothingForgotten);
    }
}

#[test]
fn a_missing_server_leaves_rules_unjudged_and_is_named() {
    let files = file_each(&log(OPENING));
    let outcome = judge(&[&files[0], &files[2]]).outcome;
    assert!(outcome.breach.is_none());
    assert_eq!(outcome.absent, ["b".into()]);
    assert!(outcome.rules[&ElectedByQuorum].unjudged > 0);
    assert_eq!(outcome.rules[&ElectionSafety].kept, 0);
    assert!(outcome.rules[&CommittedOnQuorum].unjudged > 0);
}

/// A leader of `servers` servers that commits one entry after another, from a high index and term on.
fn steady(servers: usize, entries: u64) -> String {
    let names = ('a'..='z')
        .chain('A'..='Z')
        .take(servers)
        .collect::<String>();
    let term = 1u64 << 40;
    let first = 5_000_000_000;
    let mut steps = String::new();
    for (name, role) in names
        .chars()
        .zip(["leader"].into_iter().chain(["follower"; 99]))
    {
        steps += &format!(
            "{name} start term={term} last_index={first} last_term={term} commit={first} running={role}
             {name} config voters={names};"
        );
    }
    for index in first + 1..=first + entries {
        steps += &format!("a append index={index} term={term};");
        for name in names.chars().skip(1).take(servers / 2) {
            steps += &format!(
                "{name} append index={index} term={term}; {name} ack term={term} index={index}
                 a got-ack term={term} index={index} from={name};"
            );
        }
        steps += &format!("a commit index={index};");
    }
    log(&steps)
}

#[test]
fn dozens_of_servers_and_high_numbers_are_judged_and_told() {
    let whole = steady(51, 3);
    conforms_in_any_form(&whole, 0);
    let mut lines = whole.lines().collect_vec();
    lines.remove(lines.len() - 2);
    let log = lines.join("\n");
    assert_eq!(
        breach(&[&log]),
        Some((CommittedOnQuorum, lines.len() as u64))
    );

    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, log).unwrap();
    let trace = raftcheck::conform::trace_of_log(&[file.path().to_owned()]).unwrap();
    trace.validate().unwrap();
    let last = trace.steps.last().unwrap();
    assert_eq!(last.says, "a commits up to index 5000000003.");
    assert_eq!(trace.term_number(last.view.term), 1 << 40);
    assert_eq!(
        trace.index_number(last.view.log.last_index()),
        5_000_000_003
    );
}

#[test]
fn a_breach_is_found_after_more_steps_than_may_wait_for_a_missing_server() {
    let whole = steady(3, 70_000);
    let leader = &file_each(&whole)[0];
    let log = format!("{leader}\n{}", log("a commit index=1"));
    let judged = judge(&[log]);
    assert_eq!(judged.outcome.breach.unwrap().rule, Monotonicity);
    assert_eq!(judged.outcome.rules[&CommittedOnQuorum].unjudged, 70_000);
}

#[test]
fn a_server_that_stands_for_thousands_of_terms_does_not_hide_the_leader() {
    let standing = (2..3_000)
        .map(|term| format!("c stand term={term};"))
        .join("");
    let log = log(&format!("{OPENING}{standing}b append index=3 term=1"));
    assert_eq!(breach(&[log]).unwrap().0, LogMatching);
}

#[test]
fn a_file_as_loggers_and_editors_leave_it_reads_the_same() {
    let clean = log(OPENING);
    let events = clean.lines().count() as u64;
    let wrapped =
        |line| format!("noise\r\n{{\"ts\":1,\"tags\":{{\"x\":\"{{\"}},\"event\":{line}}}\r\n");
    let utf16 = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let forms: [(Vec<u8>, u64); 6] = [
        (format!("\u{feff}{clean}\n\n").into(), 0),
        (utf16, 0),
        (clean.lines().map(wrapped).join("").into(), events),
        (clean.replace('{', "12:00 [INFO] {main} {").into(), 0),
        ([b"\xff\x00 raftcheck\n", clean.as_bytes()].concat(), 1),
        (format!("{clean}{{\"raftcheck\":\"commit\",\"ser").into(), 0),
    ];
    for (bytes, skipped) in forms {
        let judged = judge(&[&bytes]);
        let text = String::from_utf8_lossy(&bytes);
        assert_eq!((judged.events, judged.skipped), (events, skipped), "{text}");
        assert_eq!(judged.outcome.rules, judge(&[&clean]).outcome.rules);
    }
}

#[test]
fn a_last_line_may_be_cut_anywhere() {
    let whole = log(OPENING);
    let last = whole.trim_end().rfind('\n').unwrap();
    for end in last..whole.len() - 1 {
        assert_eq!(
            judge(&[&whole[..end]]).events as usize,
            whole.lines().count() - 1
        );
    }
}

#[test]
fn what_cannot_be_read_is_refused_at_its_line() {
    let start = log("a start term=0 last_index=0");
    let cases = [
        (log("a Vote term=1"), "unknown variant `Vote`"),
        (log("a vote term=1"), "missing field `for`"),
        (log("a stand term=one"), "invalid type"),
        (log("a append index=0 term=1"), "index 1, not 0"),
        (log("a append index=1 term=1 count=0"), "at least one entry"),
        (
            log(&format!("a append index=9 term=1 count={}", u64::MAX)),
            "above the limit",
        ),
        (format!("{{\"raftcheck\":\"sta\n{start}"), "cut short"),
        (log(OPENING).replace('\n', "\r"), "on the same line"),
        ("x".repeat(17 << 20), "longer than 16 MiB"),
    ];
    for (line, cause) in cases {
        let log = format!("{start}{line}");
        let bad = judge_files(vec![log.as_bytes()], None, || false)
            .err()
            .unwrap();
        assert_eq!(bad.place.line, 2, "{cause}");
        assert!(bad.cause.contains(cause), "{}", bad.cause);
    }
}
