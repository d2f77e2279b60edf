//! etcd's trace, in which entries must be inferred from lengths.

use itertools::Itertools;
use raftcheck_conform::Rule::*;
use raftcheck_properties::Milestone;
use serde_json::json;

use crate::{breach, conforms_in_any_form, judge};

/// Each line is a server, an event, its role, term, vote, commit index and last index, and then any
/// message: its type, the other server, its term, index, log term, entries and commit index.
const RUN: &str = "
    1 InitState F 0 0 0 0
    1 BecomeFollower F 0 0 0 0
    1 BecomeFollower F 1 0 0 0
    1 ApplyConfChange F 1 0 3 3
    2 InitState F 0 0 0 3
    2 BecomeFollower F 1 0 3 3
    3 InitState F 0 0 0 3
    3 BecomeFollower F 1 0 3 3

    1 BecomeCandidate C 2 1 3 3
    2 ReceiveRequestVoteRequest F 1 0 3 3 MsgVote 1 2 3 1 0 0
    2 BecomeFollower F 2 0 3 3
    2 SendRequestVoteResponse F 2 0 3 3 MsgVoteResp 1 2 0 0 0 0
    1 ReceiveRequestVoteResponse C 2 1 3 3 MsgVoteResp 2 2 0 0 0 0
    1 BecomeLeader L 2 1 3 3
    1 Ready L 2 1 3 5

    2 BecomeCandidate C 3 2 3 3
    3 ReceiveRequestVoteRequest F 1 0 3 3 MsgVote 2 3 3 1 0 0
    3 BecomeFollower F 3 0 3 3
    3 SendRequestVoteResponse F 3 0 3 3 MsgVoteResp 2 3 0 0 0 0
    2 ReceiveRequestVoteResponse C 3 2 3 3 MsgVoteResp 3 3 0 0 0 0
    2 BecomeLeader L 3 2 3 3
    2 Ready L 3 2 3 4
    2 ReceiveAppendEntriesResponse L 3 2 3 4 MsgAppResp 2 3 4 0 0 0

    1 ReceiveAppendEntriesRequest L 2 1 3 5 MsgApp 2 3 3 1 1 3
    1 BecomeFollower F 3 0 3 5
    1 SendAppendEntriesResponse F 3 0 3 4 MsgAppResp 2 3 4 0 0 0
    2 ReceiveAppendEntriesResponse L 3 2 3 4 MsgAppResp 1 3 4 0 0 0
    2 Commit L 3 2 4 4
    1 ReceiveAppendEntriesRequest F 3 0 3 4 MsgHeartbeat 2 3 0 0 0 4
    1 SendAppendEntriesResponse F 3 0 4 4 MsgHeartbeatResp 2 3 0 0 0 0

    3 ReceiveAppendEntriesRequest F 3 2 3 3 MsgSnap 2 3 0 0 4 0
    3 SendAppendEntriesResponse F 3 2 4 4 MsgAppResp 2 3 4 0 0 0
    3 InitState F 0 0 0 3
    3 BecomeFollower F 3 2 3 3
    1 InitState F 0 0 0 4
    1 BecomeFollower F 3 0 3 4
";

fn trace(shorthand: &str) -> String {
    let line = |line: &str| {
        let words = line.split_whitespace().collect_vec();
        let number = |place: usize| words[place].parse::<u64>().unwrap();
        let role = match *words.get(2)? {
            "F" => "StateFollower",
            "C" => "StateCandidate",
            _ => "StateLeader",
        };
        let mut event = json!({
            "nid": words[0], "name": words[1], "role": role, "log": number(6),
            "state": { "term": number(3), "vote": words[4], "commit": number(5) },
            "conf": [["1", "2", "3"], []],
        });
        if words.len() > 7 {
            let is_sent = words[1].starts_with("Send");
            let [from, to] = if is_sent { [0, 8] } else { [8, 0] }.map(|place| words[place]);
            event["msg"] = json!({
                "type": words[7], "from": from, "to": to, "term": number(9), "index": number(10),
                "logTerm": number(11), "entries": number(12), "commit": number(13), "reject": false,
            });
        }
        Some(event)
    };
    shorthand.lines().filter_map(line).join("\n")
}

#[test]
fn an_overwrite_a_snapshot_and_a_write_that_a_crash_lost_conform() {
    let trace = trace(RUN);
    (0..200).for_each(|seed| conforms_in_any_form(&trace, seed));
    let outcome = judge(&[trace]).outcome;
    for milestone in [
        Milestone::EntryOverwritten,
        Milestone::SnapshotInstalled,
        Milestone::UnflushedEntryLost,
    ] {
        assert!(outcome.milestones.contains(&milestone), "{milestone}");
    }
    assert_eq!(outcome.rules[&LogMatching].unjudged, 0);
    assert_eq!(outcome.rules[&AckOnDisk].kept, 0);
}

#[test]
fn each_edit_of_the_run_breaks_its_rule() {
    let edits = [
        (
            "1 ReceiveRequestVoteResponse C 2 1 3 3 MsgVoteResp 2 2 0 0 0 0",
            "",
            ElectedByQuorum,
        ),
        ("MsgVote 2 3 3 1", "MsgVote 2 3 2 1", VoteForUpToDate),
        (
            "2 BecomeCandidate C 3",
            "2 BecomeCandidate C 2",
            OneVoteATerm,
        ),
        (
            "2 ReceiveAppendEntriesResponse L 3 2 3 4 MsgAppResp 2 3 4 0 0 0",
            "",
            CommittedOnQuorum,
        ),
        (
            "2 ReceiveAppendEntriesResponse L 3 2 3 4 MsgAppResp 1 3 4 0 0 0",
            "",
            CommittedOnQuorum,
        ),
        ("MsgApp 2 3 3 1 1 3", "MsgApp 2 3 4 3 0 3", LogMatching),
        (
            "1 SendAppendEntriesResponse F 3 0 3 4",
            "1 SendAppendEntriesResponse F 3 0 3 5",
            LogMatching,
        ),
        (
            "F 3 0 3 4 MsgAppResp 2 3 4",
            "F 3 0 3 4 MsgAppResp 2 3 5",
            AckOfHeld,
        ),
        (
            "MsgHeartbeat 2 3 0 0 0 4",
            "MsgHeartbeat 2 3 0 0 0 3",
            CommitAsTold,
        ),
        ("2 Commit L 3 2 4 4", "2 Commit L 3 2 3 3", LeaderAppendOnly),
        (
            "3 BecomeFollower F 3 2 3 3",
            "3 BecomeFollower F 3 0 3 3",
            NothingForgotten,
        ),
        (
            "1 BecomeFollower F 3 0 3 4",
            "1 BecomeFollower F 3 0 3 3",
            NothingForgotten,
        ),
    ];
    for (old, new, rule) in edits {
        assert!(RUN.contains(old), "{old}");
        let found = breach(&[trace(&RUN.replacen(old, new, 1))]);
        assert_eq!(found.map(|(rule, _)| rule), Some(rule), "{old} to {new}");
    }
}
