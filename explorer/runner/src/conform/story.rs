//! A few steps of a log as a trace, which has room for only a few servers and small numbers.
//!
//! If the log's indexes are too high, the trace has a column for each index that its steps name. If its
//! terms are, the trace numbers them in their order. The [`Recording`] has the real ones.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::rc::Rc;

use itertools::Itertools;
use raftcheck_conform::{self as conform, Event, JudgedFiles, Name, Outcome, State, Step};
use raftcheck_properties::{
    Cause, Config, Entry, Index, Ledger, MAX_SERVERS, Payload, Role, View, What,
};
use raftcheck_system::{Blame, ServerId, Term, Violation, numbering};
use serde_json::json;

use super::{in_words, place_in};
use crate::files::FORMAT;
use crate::identity::Identity;
use crate::trace::{Recording, Trace, TraceStep};

const MAX_COLUMNS: usize = 10;

pub fn trace(judged: &JudgedFiles, paths: &[PathBuf]) -> Trace {
    let outcome = &judged.outcome;
    let scale = Scale::of(outcome);
    let is_shown = |step: &&Rc<Step>| scale.server(&step.server).is_some();
    let story = outcome.story.iter().filter(is_shown).collect_vec();
    let mut steps = story.iter().map(|step| scale.step(step)).collect_vec();
    for (place, step) in story.iter().enumerate() {
        let sender = (step.causes().iter()).find(|cause| cause.server != step.server);
        let sent_in =
            sender.and_then(|sender| story.iter().position(|told| Rc::ptr_eq(told, sender)));
        if let Some(sent_in) = sent_in.filter(|_| steps[place].cause.term.is_some()) {
            steps[place].cause.from = Some(steps[sent_in].server);
            let message = (steps[place].server, steps[place].cause.clone());
            steps[sent_in].sent.push(message);
        }
    }
    let first_view = |name: &Name| {
        let first = story.iter().find(|step| step.server == *name);
        scale.view(first.expect("it has a step").before())
    };
    let breach = outcome.breach.as_ref();
    let broken_at =
        breach.and_then(|breach| story.iter().position(|step| Rc::ptr_eq(step, &breach.step)));
    let mut start = scale.servers.iter().map(first_view).collect_vec();
    let mut names = scale.servers.iter().map(Name::to_string).collect_vec();
    // A cluster has at least one server, even if no step has been judged.
    if names.is_empty() {
        start.push(scale.view(&State::default()));
        names.push("?".to_owned());
    }
    let spec =
        json!({ "cluster": { "servers": names.len() }, "bounds": { "terms": 1, "entries": 0 } });
    let place = |step: &&Rc<Step>| place_in(&paths[step.place.file], step.place);
    Trace {
        format: FORMAT,
        protocol: Identity {
            name: "log".to_owned(),
            digest: String::new(),
        },
        spec: serde_json::from_value(spec).expect("it is a spec"),
        violation: breach.map(|breach| Violation {
            property: breach.rule.to_string(),
            detail: breach.detail.clone(),
            blame: Vec::from_iter(scale.server(&breach.step.server).map(|server| Blame {
                server,
                index: None,
            })),
        }),
        goal: None,
        start,
        steps,
        loops_from: None,
        recording: Some(Recording {
            source: in_words(judged, paths.len()),
            names,
            places: story.iter().map(place).collect(),
            broken_at: broken_at.map(|place| place + 1),
            left_out: outcome.story.len() - story.len(),
            indexes: scale.indexes,
            terms: scale.terms,
        }),
    }
}

/// From the servers, indexes and terms of a log to those of a trace.
struct Scale<'o> {
    outcome: &'o Outcome,
    servers: Vec<Name>,
    /// The index of each column.
    indexes: Vec<u64>,
    /// The terms from 1 on, or none if each stands for itself.
    terms: Vec<u64>,
}

impl<'o> Scale<'o> {
    fn of(outcome: &'o Outcome) -> Self {
        let culprit = outcome.breach.iter().map(|breach| &breach.step);
        let by_weight = || culprit.clone().chain(outcome.story.iter().rev());
        let servers = by_weight()
            .map(|step| step.server.clone())
            .unique_by(Name::to_string);

        let named = by_weight().flat_map(|step| {
            let after = step.after();
            (step.event.index().into_iter()).chain([after.last_index(), after.commit])
        });
        let named = named.filter(|&index| index > 0).unique().collect_vec();
        let indexes = match named.iter().copied().max().unwrap_or(0) {
            highest if highest <= MAX_COLUMNS as u64 => (1..=highest).collect_vec(),
            _ => named.into_iter().take(MAX_COLUMNS).sorted().collect(),
        };

        let states = by_weight().flat_map(|step| [step.before(), step.after()]);
        let terms = states.flat_map(|state| {
            let of_entries = indexes
                .iter()
                .filter_map(|&index| outcome.term_at(state, index));
            of_entries.chain([state.term])
        });
        let mut terms: BTreeSet<u64> = terms.filter(|&term| term > 0).collect();
        if terms.last() <= Some(&u16::MAX.into()) {
            terms.clear();
        }
        Self {
            outcome,
            servers: servers.take(MAX_SERVERS).sorted().collect(),
            indexes,
            terms: terms.into_iter().collect(),
        }
    }

    fn server(&self, name: &Name) -> Option<ServerId> {
        self.servers
            .iter()
            .position(|shown| shown == name)
            .map(ServerId::at)
    }

    /// The last column at or below `index`.
    fn index(&self, index: u64) -> Index {
        Index::of(self.indexes.partition_point(|&shown| shown <= index))
    }

    fn term(&self, term: u64) -> Term {
        let number = match self.terms.is_empty() {
            true => term,
            false => self.terms.partition_point(|&shown| shown <= term) as u64,
        };
        numbering::term(number.try_into().unwrap_or(u16::MAX))
    }

    /// An entry whose term is unknown gets term 0.
    fn view(&self, state: &State) -> View {
        let entry = |&index: &u64| Entry {
            term: self.term(self.outcome.term_at(state, index).unwrap_or(0)),
            payload: Payload::Blank,
        };
        let ledger = |last: u64| Ledger {
            snapshot: None,
            entries: self.indexes[..self.index(last).count()]
                .iter()
                .map(entry)
                .collect(),
        };
        let shown =
            |set: &BTreeSet<Name>| set.iter().filter_map(|name| self.server(name)).collect();
        let config = state.members.as_ref().map(|members| Config {
            incoming: shown(&members.incoming),
            learners: shown(&members.learners),
            ..Config::of(shown(&members.voters))
        });
        View {
            role: match state.role {
                Some(conform::Role::Leader) => Role::Leader,
                Some(conform::Role::Candidate) => Role::Candidate,
                Some(conform::Role::Follower) | None => Role::Follower,
            },
            term: self.term(state.term),
            voted_for: state.vote.as_ref().and_then(|name| self.server(name)),
            log: ledger(state.last_index()),
            flushed: (state
                .flushed
                .filter(|&flushed| flushed < state.last_index()))
            .map(ledger),
            commit: self.index(state.commit),
            applied: self.index(state.applied),
            config: config.unwrap_or_default(),
            ..View::default()
        }
    }

    fn step(&self, step: &Step) -> TraceStep {
        TraceStep {
            says: step.to_string(),
            server: self.server(&step.server).expect("it is shown"),
            input: serde_json::Value::Null,
            cause: self.cause(step),
            view: self.view(step.after()),
            sent: Vec::new(),
        }
    }

    /// A message has a term, and is named in words so that it shows the log's own indexes.
    fn cause(&self, step: &Step) -> Cause {
        let own_term = self.term(step.after().term);
        let leads = step.before().role == Some(conform::Role::Leader);
        let message = |term: u64, what: What| Cause {
            term: Some(self.term(term)),
            ..what.into()
        };
        match step.event {
            Event::Start(ref start) if start.running.is_none() && step.before().role.is_some() => {
                What::Restart.into()
            }
            Event::Stand { .. } => What::ElectionTimeout.into(),
            Event::Vote { term, .. } => message(term, What::VoteRequest),
            Event::GotVote { term, .. } => message(term, What::VoteReply { granted: true }),
            Event::Append(_) if leads => What::Propose.into(),
            Event::Append(_) | Event::Accept(_) => Cause::own_message(own_term, "append"),
            Event::GotAck { term, index, .. } => {
                Cause::own_message(self.term(term), format!("ack {index}"))
            }
            Event::Commit { index, .. } if !leads => {
                Cause::own_message(own_term, format!("commit {index}"))
            }
            Event::Flush { .. } => What::Flush.into(),
            Event::Apply { .. } => What::Apply.into(),
            ref event => Cause::own_timer(<&str>::from(event)),
        }
    }
}
