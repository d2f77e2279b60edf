//! An event as the judge has seen it: where it was recorded, what caused it, and what it left.

use std::cell::OnceCell;
use std::fmt;
use std::rc::Rc;

use crate::log::Log;
use crate::{Event, Index, Members, Name, Record, Role, Term};

/// Where an event was recorded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    /// The number of the file among those given, from 0.
    pub file: usize,
    /// The line, from 1. In a run of a model it is the step.
    pub line: u64,
}

#[derive(Debug)]
pub struct Step {
    pub place: Place,
    pub server: Name,
    pub event: Event,
    pub(crate) judged: OnceCell<Box<Judged>>,
}

#[derive(Debug)]
pub(crate) struct Judged {
    /// The step's place in the merged order.
    pub order: u64,
    /// The steps that it rests on. These never reach back past one election, so no chain of them grows
    /// with the run.
    pub causes: Vec<Rc<Step>>,
    pub before: State,
    pub after: State,
}

/// A server between two steps.
#[derive(Clone, Debug, Default)]
pub struct State {
    /// `None` until the records show it.
    pub role: Option<Role>,
    pub term: Term,
    pub vote: Option<Name>,
    pub commit: Index,
    pub applied: Index,
    /// How far its log is on disk, if the records tell.
    pub flushed: Option<Index>,
    pub members: Option<Rc<Members>>,
    pub(crate) log: Log,
}

impl State {
    pub fn last_index(&self) -> Index {
        self.log.last()
    }

    /// A copy of bounded size.
    pub(crate) fn in_brief(&self) -> Self {
        Self {
            vote: self.vote.clone(),
            members: self.members.clone(),
            log: self.log.tail(8),
            ..*self
        }
    }
}

impl Step {
    pub(crate) fn new(place: Place, Record { server, event }: Record) -> Rc<Self> {
        Rc::new(Self {
            place,
            server,
            event,
            judged: OnceCell::new(),
        })
    }

    pub fn before(&self) -> &State {
        &self.judged().before
    }

    pub fn after(&self) -> &State {
        &self.judged().after
    }

    pub fn causes(&self) -> &[Rc<Step>] {
        &self.judged().causes
    }

    pub(crate) fn order(&self) -> u64 {
        self.judged().order
    }

    fn judged(&self) -> &Judged {
        self.judged.get().expect("only judged steps are handed out")
    }
}

impl fmt::Display for Step {
    /// "b grants a its vote for term 3."
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let deed = match &self.event {
            Event::Start(start) => {
                let verb = match start.running {
                    Some(role) => format!("is {role}"),
                    None if start.wiped => "restarts with a new disk".to_owned(),
                    None if self.before().role.is_some() => "restarts".to_owned(),
                    None => "starts".to_owned(),
                };
                let vote = start.vote.as_ref();
                let vote = vote.map_or("no vote".to_owned(), |name| format!("a vote for {name}"));
                let log = match start.last_index {
                    0 => "an empty log".to_owned(),
                    last => format!("a log up to index {last}"),
                };
                format!("{verb} in term {}, with {vote} and {log}", start.term)
            }
            Event::Config(members) => format!("goes by {members}"),
            Event::Follow { term } => format!("follows in term {term}"),
            Event::Stand { term } => format!("stands for term {term}"),
            Event::Vote {
                term, candidate, ..
            } => format!("grants {candidate} its vote for term {term}"),
            Event::GotVote { term, from } => format!("receives {from}'s vote for term {term}"),
            Event::Lead { term } => format!("becomes leader of term {term}"),
            Event::Append(append) => {
                let config = append.config.as_ref();
                format!(
                    "{} {} (term {}{})",
                    match self.before().role {
                        Some(Role::Leader) => "appends",
                        _ => "stores",
                    },
                    span(append.index, append.last()),
                    append.term,
                    config.map_or(String::new(), |members| format!(", {members}"))
                )
            }
            Event::Accept(accept) if accept.last > accept.previous => format!(
                "accepts an append of {}",
                span(accept.previous + 1, accept.last)
            ),
            Event::Accept(accept) => format!("accepts an empty append after index {}", accept.last),
            Event::Truncate { index } => format!("removes its entries from index {index} on"),
            Event::Resize { last } => format!("has a log up to index {last}"),
            Event::Flush { index } => format!("has its log on disk up to index {index}"),
            Event::Ack { term, index, .. } => format!("acknowledges index {index} in term {term}"),
            Event::GotAck { term, index, from } => {
                format!("receives {from}'s acknowledgement of index {index} in term {term}")
            }
            Event::Commit { index, .. } => format!("commits up to index {index}"),
            Event::Snapshot(snapshot) => format!("has a snapshot up to index {}", snapshot.index),
            Event::Apply { index, .. } => format!("applies up to index {index}"),
        };
        write!(f, "{} {deed}.", self.server)
    }
}

fn span(first: Index, last: Index) -> String {
    if first == last {
        format!("index {last}")
    } else {
        format!("indexes {first} to {last}")
    }
}
