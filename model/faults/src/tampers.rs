//! The faults that no one rule can express. Each changes the outcome of a step.

use raftcheck_cluster::EffectMessage;
use raftcheck_properties::{
    Command, Entry, Index, Key, Machine, Outcome, Payload, Request, Values,
};
use raftcheck_raft::{
    Append, Body, Disk, LeaderState, Packet, Position, Progress, ReadStage, Role, Tick, Timer,
};
use raftcheck_system::{Input, Term, numbering};

use crate::step::OpenStep;

const GARBAGE: u8 = Values::GARBAGE.0[0];

fn put_in(entry: &Entry) -> Option<Request> {
    entry
        .request()
        .filter(|request| matches!(request.command, Command::Put(..)))
}

fn answer(step: &mut OpenStep, request: Request) {
    step.sent
        .push((request.id.client, Packet::Answer(request, Outcome::Done)));
}

pub fn clear_vote_as_follower(step: &mut OpenStep) {
    let follows = matches!(step.heard(), Some((_, Body::Append(_)))) && !step.after.is_leader();
    if follows || step.timer() == Some(Timer::StepDown) {
        step.after.voted_for = None;
    }
}

pub fn clear_vote_for_pre_vote(step: &mut OpenStep) {
    if matches!(
        (step.timer(), &step.after.role),
        (Some(Timer::Election(_)), Role::PreCandidate { .. })
    ) {
        step.after.voted_for = None;
    }
}

pub fn clear_vote_for_snapshot(step: &mut OpenStep) {
    if step.installs_snapshot() {
        step.after.voted_for = None;
    }
}

pub fn ignore_candidates_as_learner(step: &mut OpenStep) {
    let config = step.raft.config(step.before);
    let is_asked = matches!(step.heard(), Some((_, Body::RequestVote { .. })));
    step.undo_if(is_asked && (config.learners - config.all_voters()).contains(step.id));
}

/// Beside each heartbeat goes one that follows on from index 0, and so checks nothing.
pub fn add_bare_heartbeats(step: &mut OpenStep) {
    let checked = step.sent.clone();
    for (_, message) in step.messages() {
        if let Body::Append(append) = &mut message.body
            && append.entries.is_empty()
        {
            append.prev = Position::default();
        }
    }
    step.sent.extend(checked);
}

pub fn retract_entry(step: &mut OpenStep) {
    let last = step.after.log.last();
    if step.timer() == Some(Timer::Heartbeat)
        && last.index > step.after.commit
        && last.term == step.after.term
    {
        step.after.log.truncate(last.index - 1);
    }
}

/// It has already sent whatever a heartbeat would have sent before this step.
pub fn send_appends_once(step: &mut OpenStep) {
    if step.before.is_leader() {
        let old = OpenStep::take(
            step.raft,
            step.id,
            step.before,
            &Input::Timer(Tick::Server(Timer::Heartbeat)),
        )
        .sent;
        step.sent.retain(|sent| !old.contains(sent));
    }
}

pub fn lead_on_after_restart(step: &mut OpenStep) {
    if let (Some(Timer::Crash), Some(leader)) = (step.timer(), step.before.leader_state())
        && step.after.term == step.before.term
    {
        let unknown = Progress::probing(step.after.log.last_index() + 1);
        let followers = leader
            .followers
            .keys()
            .map(|&follower| (follower, unknown))
            .collect();
        step.after.role = Role::Leader(LeaderState {
            followers,
            ..LeaderState::default()
        });
    }
}

/// The records of requests are rebuilt from the log, so they do not catch the second run.
pub fn keep_values_over_restart(step: &mut OpenStep) {
    if step.timer() == Some(Timer::Crash) {
        let Machine { values, runs, .. } = &step.before.machine;
        step.after.machine = Machine {
            values: *values,
            runs: runs.clone(),
            ..step.after.machine.clone()
        };
    }
}

pub fn keep_removed_config(step: &mut OpenStep) {
    let [old, new] = [step.before, &step.after]
        .map(|server| step.raft.config_at(server, server.log.last_index()));
    if old.1 != new.1 && step.timer() != Some(Timer::Crash) {
        step.memory.config = (new.0 < old.0).then_some(old.1);
    }
}

pub fn ask_learners_too(step: &mut OpenStep) {
    let mut asked = step.messages().map(|(_, message)| message.clone());
    let question = asked
        .find(|message| matches!(message.body, Body::AskPromise { .. } | Body::Confirm { .. }));
    drop(asked);
    for learner in step.raft.config(&step.after).learners.iter() {
        step.sent.extend(
            question
                .clone()
                .map(|question| (learner, Packet::Peer(question))),
        );
    }
}

pub fn send_heartbeat_for_snapshot(step: &mut OpenStep) {
    let leader = step.after.clone();
    for (follower, message) in step.messages() {
        if let (Body::Snapshot(_), Some(Progress { next, .. })) =
            (&message.body, leader.progress(follower))
            && next - 1 > Index::ZERO
        {
            let prev = Position {
                term: Term::ZERO,
                index: next - 1,
            };
            message.body = Body::Append(Append {
                prev,
                entries: Vec::new(),
                commit: leader.commit,
            });
        }
    }
}

pub fn keep_conflict_beneath_snapshot(step: &mut OpenStep) {
    let leftover = step.memory.leftover;
    if step.installs_snapshot() {
        let start = step.after.log.start();
        let conflict = step
            .before
            .log
            .position(start.index)
            .filter(|&own| own != start);
        step.memory.leftover = conflict;
    }
    if let (Some((_, Body::Append(append))), Some(leftover)) = (step.heard(), leftover)
        && append.prev.index == leftover.index
        && !step.before.is_leader()
    {
        let before = step.before;
        let after = &mut step.after;
        (after.log, after.commit, after.applied) =
            (before.log.clone(), before.commit, before.applied);
        after.machine = before.machine.clone();
        for (_, message) in step.messages() {
            message.body = Body::Rejected {
                prev: leftover.index,
                hint: None,
            };
        }
    }
}

pub fn release_queued_reads(step: &mut OpenStep) {
    let OpenStep {
        memory,
        after: leader,
        ..
    } = step;
    let is_confirmed = |read| matches!(leader.reads.get(read), Some(ReadStage::Confirmed { .. }));
    for read in &memory.queue[..memory.queue.iter().rposition(is_confirmed).unwrap_or(0)] {
        if let Some(&ReadStage::Confirming { index, .. }) = leader.reads.get(read) {
            leader.reads.insert(*read, ReadStage::Confirmed { index });
        }
    }
    let open = || {
        leader
            .reads
            .iter()
            .filter(|(_, stage)| matches!(stage, ReadStage::Confirming { .. }))
            .map(|(read, _)| *read)
    };
    memory
        .queue
        .retain(|queued| open().any(|read| read == *queued));
    let new: Vec<_> = open().filter(|read| !memory.queue.contains(read)).collect();
    memory.queue.extend(new);
}

pub fn read_log_tail(step: &mut OpenStep) {
    for (_, packet) in &mut step.sent {
        if let Packet::Answer(
            Request {
                command: Command::Get(wanted),
                ..
            },
            outcome,
        ) = packet
        {
            for request in step.after.log.entries.iter().filter_map(put_in) {
                if let Command::Put(key, value) = request.command
                    && key == *wanted
                {
                    *outcome = Outcome::Value(value);
                }
            }
        }
    }
}

pub fn answer_when_stored(step: &mut OpenStep) {
    step.appended()
        .iter()
        .filter_map(put_in)
        .for_each(|request| answer(step, request));
}

pub fn answer_by_index(step: &mut OpenStep) {
    let new = step
        .appended()
        .as_ref()
        .and_then(put_in)
        .map(|request| (step.after.log.last_index(), request));
    let OpenStep { memory, after, .. } = step;
    memory
        .waiting
        .extend(new.filter(|new| !memory.waiting.contains(new)));
    let due: Vec<_> = memory
        .waiting
        .extract_if(.., |(index, _)| *index <= after.applied)
        .collect();
    due.into_iter()
        .for_each(|(_, request)| answer(step, request));
}

pub fn stamp_values(step: &mut OpenStep) {
    for entry in step
        .applied()
        .into_iter()
        .filter(|_| !step.before.is_leader())
    {
        match entry.payload {
            Payload::Value(_) => step.after.machine.values[Key(0)] = GARBAGE,
            Payload::Request(Request {
                command: Command::Put(key, _),
                ..
            }) => step.after.machine.values[key] = GARBAGE,
            _ => {}
        }
    }
}

/// The step is taken again, with the command as the buffer now has it.
pub fn store_garbled_put(step: &mut OpenStep) {
    if let Input::Deliver {
        from,
        message:
            Packet::Request(Request {
                id,
                command: Command::Put(key, _),
            }),
    } = *step.input
    {
        let input = Input::Deliver {
            from,
            message: Packet::Request(Request {
                id,
                command: Command::Put(key, GARBAGE),
            }),
        };
        let OpenStep { after, sent, .. } = OpenStep::take(step.raft, step.id, step.before, &input);
        (step.after, step.sent) = (after, sent);
    }
}

/// The service tells calls apart by their owner, so each caller is given one of its own.
fn call_service_as(step: &mut OpenStep, owner: Option<u8>) {
    step.sent
        .retain(|(_, packet)| !matches!(packet, Packet::Effect(_)));
    let orders = step
        .applied()
        .into_iter()
        .filter_map(|entry| entry.request())
        .filter(|request| request.command == Command::Order);
    let calls = orders.filter_map(|order| {
        Some(EffectMessage::Call {
            effect: order.id,
            generation: owner?,
        })
    });
    step.sent
        .extend(calls.map(|call| (step.raft.plan.service(), Packet::Effect(call))));
}

pub fn call_service_everywhere(step: &mut OpenStep) {
    call_service_as(step, Some(if step.after.is_leader() { 1 } else { 2 }));
}

pub fn call_service_as_leader(step: &mut OpenStep) {
    call_service_as(
        step,
        step.after
            .is_leader()
            .then(|| numbering::number(step.after.term) as u8),
    );
}

pub fn keep_leader_until_next_term(step: &mut OpenStep) {
    if matches!(step.timer(), Some(Timer::ForgetLeader | Timer::Election(_)))
        && step.after.term == step.before.term
    {
        step.after.heard_leader = step.before.heard_leader;
    }
}

pub fn ignore_stale_leader(step: &mut OpenStep) {
    let is_stale = matches!(step.input, Input::Deliver { message: Packet::Peer(message), .. }
        if message.term < step.before.term && !(step.raft.rules.waits_for_disk)(&message.body));
    step.undo_if(is_stale);
}

pub fn give_any_follower_a_read_index(step: &mut OpenStep) {
    if matches!(step.heard(), Some((_, Body::AskReadIndex { .. }))) {
        let mut raft = step.raft.clone();
        raft.rules.may_give_read_index = |_| true;
        let OpenStep { after, sent, .. } = OpenStep::take(&raft, step.id, step.before, step.input);
        (step.after, step.sent) = (after, sent);
    }
}

pub fn give_applied_index(step: &mut OpenStep) {
    let applied = step.after.applied;
    for (_, message) in step.messages() {
        if let Body::ReadIndex { index, .. } = &mut message.body {
            *index = applied.min(*index);
        }
    }
}

/// The entry's header has reached the disk, and its content has not.
pub fn keep_torn_entry(old: &Disk, new: &Disk) -> Disk {
    let mut torn = old.clone();
    if let [entry] = new.log.after(old.log.last_index()) {
        torn.log.entries.push(Entry {
            payload: Payload::Value(GARBAGE),
            ..*entry
        });
    }
    torn
}
