//! The steps of a model or an adapter, as the records that a real server would have written.

use std::rc::Rc;

use raftcheck_properties::{
    self as model, Change, Config, Ledger, Payload, Roster, ServerSet, View, What,
};
use raftcheck_system::{ServerId, numbering};
use serde::Serialize;

use crate::{Append, Event, Index, Members, Name, Record, Snapshot, Start, Term};

/// The records with which a server in this first `view` begins.
pub fn transcribe_start(roster: &Roster, server: ServerId, view: &View) -> Vec<Record> {
    let mut scribe = Scribe::new(roster, server);
    scribe.start(view, false);
    scribe.records
}

/// The records of one step. A step of a client has none.
pub fn transcribe(roster: &Roster, change: &Change) -> Vec<Record> {
    let mut scribe = Scribe::new(roster, change.server);
    if change.restarts() && change.server.index() < roster.servers {
        let is_stranger = roster.fences_wiped && change.after.wipes > change.before.wipes;
        scribe.start(&change.after, is_stranger);
    } else if change.server.index() < roster.servers {
        scribe.receipt(change);
        scribe.election(change);
        scribe.log(change);
        scribe.commit(change);
        scribe.replies(change);
    }
    scribe.records
}

struct Scribe<'r> {
    roster: &'r Roster,
    server: Name,
    keeps_data: bool,
    records: Vec<Record>,
}

impl<'r> Scribe<'r> {
    fn new(roster: &'r Roster, server: ServerId) -> Self {
        Self {
            roster,
            server: roster.name(server).into(),
            keeps_data: !roster.witnesses.contains(server),
            records: Vec::new(),
        }
    }

    fn write(&mut self, event: Event) {
        let server = self.server.clone();
        self.records.push(Record { event, server });
    }

    fn start(&mut self, view: &View, wiped: bool) {
        let term = number(view.term);
        self.write(Event::Start(Start {
            term,
            vote: view.voted_for.map(|chosen| self.name(chosen)),
            last_index: position(view.log.last_index()),
            last_term: Some(number(view.log.last_term())),
            commit: position(view.commit),
            running: None,
            wiped,
            receipts: true,
        }));
        self.write(Event::Config(self.members(view.config)));
        self.write(flush(view));
        self.write(self.apply(view));
        if view.leads() {
            self.write(Event::Lead { term });
        }
    }

    fn receipt(&mut self, Change { cause, .. }: &Change) {
        let Some((from, term)) = cause.from.zip(cause.term) else {
            return;
        };
        let from = self.name(from);
        let term = number(term);
        match cause.what {
            What::VoteReply { granted: true } => self.write(Event::GotVote { term, from }),
            What::AppendAccepted { last } => self.write(Event::GotAck {
                term,
                index: position(last),
                from,
            }),
            _ => {}
        }
    }

    fn election(&mut self, change: &Change) {
        let Change { before, after, .. } = change;
        let term = number(after.term);
        let is_new_term = before.term != after.term;
        let gives_up = before.role == model::Role::Candidate && after.role != before.role;
        if is_new_term && after.voted_for == Some(change.server) {
            self.write(Event::Stand { term });
        } else if is_new_term || gives_up && !after.leads() {
            self.write(Event::Follow { term });
        }
        let chosen = after.voted_for.filter(|&chosen| {
            chosen != change.server && (is_new_term || before.voted_for != after.voted_for)
        });
        let is_sent = |chosen| {
            (change.sent.iter()).any(|(to, reply)| {
                (*to, reply.term, reply.what)
                    == (chosen, Some(after.term), What::VoteReply { granted: true })
            })
        };
        if let Some(chosen) = chosen.filter(|&chosen| !is_sent(chosen)) {
            self.write(self.vote(term, chosen, true));
        }
        if change.is_elected() {
            self.write(Event::Lead { term });
        }
    }

    fn log(&mut self, change: &Change) {
        let Change { before, after, .. } = change;
        if change.installs_snapshot() {
            self.snapshot(change);
        }
        for (index, entry) in change.stored().collect::<Vec<_>>() {
            let has_data = !matches!(entry.payload, Payload::Blank | Payload::Config(_));
            self.write(Event::Append(Append {
                index: position(index),
                term: number(entry.term),
                count: None,
                data: has_data.then(|| digest(&entry.payload)),
                config: entry.config().map(|config| self.members(config)),
                hides_config: false,
            }));
        }
        if after.log.last_index() < before.log.last_index() && change.stored().next().is_none() {
            let index = position(after.log.last_index()) + 1;
            self.write(Event::Truncate { index });
        }
        if before.log != after.log || flush(before) != flush(after) {
            self.write(flush(after));
        }
    }

    fn commit(&mut self, change: &Change) {
        let Change { before, after, .. } = change;
        let mut config = (before.config != after.config).then(|| self.members(after.config));
        if let Some(members) = config.take_if(|_| !self.roster.is_on_apply(after)) {
            self.write(Event::Config(members));
        }
        if before.commit != after.commit {
            let leader_commit = match change.cause.what {
                What::Append { commit, .. } => Some(position(commit)),
                _ => None,
            };
            self.write(Event::Commit {
                index: position(after.commit),
                leader_commit,
            });
        }
        if let Some(members) = config {
            self.write(Event::Config(members));
        }
        if (before.applied, &before.machine) != (after.applied, &after.machine) {
            self.write(self.apply(after));
        }
        if !change.installs_snapshot() {
            self.snapshot(change);
        }
        if before.leads() && !after.leads() && before.term == after.term {
            let term = number(after.term);
            self.write(Event::Follow { term });
        }
    }

    fn snapshot(&mut self, Change { before, after, .. }: &Change) {
        let new = after.log.snapshot.as_ref();
        if let Some(snapshot) = new.filter(|_| before.log.snapshot != after.log.snapshot) {
            self.write(Event::Snapshot(Snapshot {
                index: position(snapshot.index),
                term: Some(number(snapshot.term)),
                config: Some(self.members(snapshot.config)),
                state: self.state(&snapshot.machine),
            }));
        }
    }

    fn replies(&mut self, change: &Change) {
        for (to, reply) in &change.sent {
            let term = number(reply.term.unwrap_or(change.after.term));
            match reply.what {
                What::VoteReply { granted: true } => self.write(self.vote(term, *to, false)),
                What::AppendAccepted { last } if last > model::Index::ZERO => {
                    self.write(Event::Ack {
                        term,
                        index: position(last),
                        queued: false,
                    });
                }
                _ => {}
            }
        }
    }

    fn apply(&self, view: &View) -> Event {
        Event::Apply {
            index: position(view.applied),
            state: self.state(&view.machine),
        }
    }

    fn state(&self, machine: &model::Machine) -> Option<Name> {
        self.keeps_data.then(|| digest(machine))
    }

    fn vote(&self, term: Term, candidate: ServerId, queued: bool) -> Event {
        Event::Vote {
            term,
            candidate: self.name(candidate),
            last_index: None,
            last_term: None,
            queued,
        }
    }

    fn members(&self, config: Config) -> Rc<Members> {
        let names = |set: ServerSet| set.iter().map(|server| self.name(server)).collect();
        Rc::new(Members {
            voters: names(config.voters),
            incoming: names(config.incoming),
            learners: names(config.learners),
            election_quorum: self.roster.election_quorum,
            commit_quorum: self.roster.commit_quorum,
        })
    }

    fn name(&self, server: ServerId) -> Name {
        self.roster.name(server).into()
    }
}

/// How far the log on disk is the same as the one in memory.
fn flush(view: &View) -> Event {
    let differs = |a: &Ledger, b: &Ledger| a.missing_from(b).next().map(|(index, _)| index - 1);
    let disk = view.durable_log();
    let ends = [differs(&view.log, disk), differs(disk, &view.log)];
    let last = ends.into_iter().flatten().fold(disk.last_index(), Ord::min);
    Event::Flush {
        index: position(last),
    }
}

fn digest(content: &impl Serialize) -> Name {
    let json = serde_json::to_vec(content).expect("it is plain data");
    let hash = xxhash_rust::xxh3::xxh3_64(&json);
    format!("{hash:016x}").as_str().into()
}

fn number(term: raftcheck_system::Term) -> Term {
    numbering::number(term).into()
}

fn position(index: model::Index) -> Index {
    index.0.into()
}
