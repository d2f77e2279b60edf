//! Which inputs the bounds allow a server, and what each is in the words of the Raft paper.

use raftcheck_properties::{Cause, Index, Payload, What};
use raftcheck_raft::Raft;
use raftcheck_system::{ServerId, numbering};

use crate::replica::Face;
use crate::view;
use crate::wire::{About, Cue, Letter, Role, Shown};

/// Configurations come on top of the bound.
pub fn room_in_log(raft: &Raft, shown: &Shown) -> isize {
    isize::from(raft.spec.bounds.entries)
        - shown.log.iter().filter(|entry| entry.config.is_none()).count() as isize
}

pub fn takes_entries(raft: &Raft, shown: &Shown) -> bool {
    shown.role == Role::Leader && room_in_log(raft, shown) > 0
}

/// All but the election timeout. Whether a change may begin yet is for the implementation to say.
pub fn timers(raft: &Raft, Face { shown, steps, .. }: &Face) -> Vec<Cue> {
    let mut cues: Vec<Cue> = steps.iter().map(|name| Cue::Step { name: name.clone() }).collect();
    cues.extend(raft.spec.failures.crashes.then_some(Cue::Restart));
    cues.extend(
        (shown.compacted + 1..=shown.applied)
            .filter(|_| raft.spec.protocol.snapshots)
            .map(|index| Cue::Compact { index }),
    );
    if shown.role == Role::Leader {
        let latest = raft.judge.cluster.config_after(&view::entries(raft, &shown.log));
        cues.push(Cue::Heartbeat);
        match latest.is_joint() {
            true => cues.push(Cue::FinishChange),
            false => cues.extend(
                raft.plan
                    .next_changes(&latest)
                    .map(|(_, target)| Cue::Change { to: view::members(&target) }),
            ),
        }
    }
    let payloads = match raft.spec.bounds.values {
        _ if !takes_entries(raft, shown) => Vec::new(),
        _ if raft.plan.clients > 0 => shown
            .log
            .last()
            .is_none_or(|last| last.term < shown.term)
            .then_some(Payload::Blank)
            .into_iter()
            .collect(),
        1 => vec![Payload::Blank],
        values => (1..=values).map(Payload::Value).collect(),
    };
    cues.extend(payloads.into_iter().map(|payload| Cue::Propose { data: view::data(payload) }));
    cues
}

pub fn timer_cause(cue: &Cue) -> Cause {
    let (what, own) = match cue {
        Cue::ElectionTimeout => (What::ElectionTimeout, None),
        Cue::Heartbeat => (What::Heartbeat, None),
        Cue::Propose { .. } => (What::Propose, None),
        Cue::Change { .. } | Cue::FinishChange => (What::ChangeMembership, None),
        Cue::Compact { .. } => (What::Compact, None),
        Cue::Restart => (What::Restart, None),
        Cue::Step { name } if name == "flush" => (What::Flush, None),
        Cue::Step { name } if name == "apply" => (What::Apply, None),
        Cue::Step { name } => (What::OwnTimer, Some(name.clone())),
        Cue::Message { .. } | Cue::Read { .. } => (What::OwnTimer, None),
    };
    Cause { from: None, term: None, what, own }
}

pub fn letter_cause(from: ServerId, letter: &Letter) -> Cause {
    let (what, own) = match letter.about {
        About::VoteRequest => (What::VoteRequest, None),
        About::VoteReply { granted } => (What::VoteReply { granted }, None),
        About::Append { after, last, commit } => {
            (What::Append { after: Index(after), last: Index(last), commit: Index(commit) }, None)
        }
        About::AppendAccepted { last } => (What::AppendAccepted { last: Index(last) }, None),
        About::AppendRejected { after } => (What::AppendRejected { after: Index(after) }, None),
        About::InstallSnapshot { last } => (What::InstallSnapshot { last: Index(last) }, None),
        About::Other { ref name } => (What::OwnMessage, Some(name.clone())),
    };
    Cause { from: Some(from), term: Some(numbering::term(letter.term)), what, own }
}
