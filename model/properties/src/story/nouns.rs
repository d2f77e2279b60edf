//! Words for servers, entries, configurations, requests and messages.

use itertools::Itertools;
use raftcheck_system::ServerId;

use super::and_list;
use crate::{
    Cause, Command, Config, Entry, Index, Key, Ledger, Machine, Outcome, Payload, Request,
    RequestId, Role, Roster, ServerSet, StepKind, View, What,
};

impl Roster {
    /// "A", "A and B", or "A, B and C".
    pub fn list(&self, ids: impl IntoIterator<Item = ServerId>) -> String {
        and_list(ids.into_iter().map(|id| self.name(id)))
    }

    /// "ABC", or "{east, west}" if the names are longer.
    pub fn set(&self, servers: ServerSet) -> String {
        let mut names = servers.iter().map(|id| self.name(id));
        if self.names[..self.servers]
            .iter()
            .all(|name| name.chars().count() == 1)
        {
            names.join("")
        } else {
            format!("{{{}}}", names.join(", "))
        }
    }

    /// "voters ABC", or "joint voters ABC+CDE with learners F".
    pub fn config(&self, config: &Config) -> String {
        let voters = match config.is_joint() {
            true => {
                format!(
                    "joint voters {}+{}",
                    self.set(config.voters),
                    self.set(config.incoming)
                )
            }
            false => format!("voters {}", self.set(config.voters)),
        };
        let learners = config.learners - config.all_voters();
        if learners.is_empty() {
            voters
        } else {
            format!("{voters} with learners {}", self.set(learners))
        }
    }

    /// "term 2", with what the entry carries if that matters.
    pub fn entry(&self, entry: &Entry) -> String {
        [format!("term {}", entry.term)]
            .into_iter()
            .chain(self.content(entry))
            .join(", ")
    }

    pub fn content(&self, entry: &Entry) -> Option<String> {
        Some(match entry.payload {
            Payload::Blank => return None,
            Payload::Value(value) => format!("value {value}"),
            Payload::Config(config) => self.config(&config),
            Payload::Request(request) => self.command(request.command),
            Payload::Expiry => "expire records".to_owned(),
        })
    }

    /// "index 1 (term 2)" or "indexes 1 to 2 (term 1; term 3)", or `None` if there are no entries.
    pub(super) fn entries<'a>(
        &self,
        entries: impl Iterator<Item = (Index, &'a Entry)>,
    ) -> Option<String> {
        let entries = entries.collect_vec();
        let indexes = span(entries.first()?.0 - 1, entries.last()?.0);
        Some(format!(
            "{indexes} ({})",
            entries
                .iter()
                .map(|(_, entry)| self.entry(entry))
                .join("; ")
        ))
    }

    pub fn command(&self, command: Command) -> String {
        match command {
            Command::Get(key) => format!("get {key}"),
            Command::Put(key, value) => format!("put {key}={value}"),
            Command::Add(key) => format!("add 1 to {key}"),
            Command::Order => "order".to_owned(),
            Command::Claim(_) => "claim".to_owned(),
            Command::Settle { certain, .. } => if certain {
                "mark done"
            } else {
                "mark uncertain"
            }
            .to_owned(),
        }
    }

    pub fn outcome(&self, outcome: Outcome) -> String {
        match outcome {
            Outcome::Done => "ok".to_owned(),
            Outcome::Value(value) => value.to_string(),
            Outcome::Conflict => "conflict".to_owned(),
            Outcome::Expired => "expired".to_owned(),
            Outcome::Claimed(generation) => format!("owner {generation}"),
        }
    }

    /// "Client's request 2".
    pub fn request_id(&self, id: RequestId) -> String {
        format!("{}'s request {}", self.name(id.client), id.number)
    }

    /// "Client's get x".
    pub(super) fn request(&self, request: Request) -> String {
        let words = format!(
            "{}'s {}",
            self.name(request.id.client),
            self.command(request.command)
        );
        // An adapter does not show which reads wait in its server, so the words must tell them apart.
        match request.id.number {
            number @ 2.. if self.is_adapted && request.command.is_read() => {
                format!("{words} (request {number})")
            }
            _ => words,
        }
    }

    /// How a state machine differs from the one that is `due`.
    pub(crate) fn difference(&self, machine: &Machine, due: &Machine) -> String {
        match (0..)
            .map(Key)
            .take(due.values.0.len())
            .find(|&key| machine.values[key] != due.values[key])
        {
            Some(key) => format!(
                "holds {key}={}, but the committed entries give {key}={}",
                machine.values[key], due.values[key]
            ),
            None => "holds other records of requests than the committed entries give".to_owned(),
        }
    }

    /// "[snapshot to index 1 of term 1; term 2]".
    pub fn log(&self, log: &Ledger) -> String {
        let snapshot = log.snapshot.iter().map(|snapshot| {
            format!(
                "snapshot to index {} of term {}",
                snapshot.index, snapshot.term
            )
        });
        let parts = snapshot
            .chain(log.entries.iter().map(|entry| self.entry(entry)))
            .join("; ");
        format!("[{parts}]")
    }

    /// "A (candidate in term 2, voted for A, log [term 1], commit index 0)".
    pub fn describe(&self, id: ServerId, view: &View) -> String {
        if view.role == Role::Outsider {
            return self.name(id).to_owned();
        }
        let vote = view
            .voted_for
            .map(|chosen| format!(", voted for {}", self.name(chosen)))
            .unwrap_or_default();
        format!(
            "{} ({} in term {}{vote}, log {}, commit index {})",
            self.name(id),
            view.role,
            view.term,
            self.log(&view.log),
            view.commit
        )
    }

    /// "vote request" or "append of index 2", without its sender or term.
    pub fn label(&self, cause: &Cause) -> String {
        match cause.what {
            What::VoteReply { granted } => if granted { "vote" } else { "refusal" }.to_owned(),
            What::PreVoteRequest => "pre-vote request".to_owned(),
            What::PreVoteReply => "pre-vote".to_owned(),
            What::TimeoutNow => "call to take over".to_owned(),
            What::Append { after, last, .. } if after >= last => "heartbeat".to_owned(),
            What::Append { after, last, .. } => format!("append of {}", span(after, last)),
            What::AppendAccepted { last } => format!("acknowledgement of index {last}"),
            What::AppendRejected { after } => format!("rejection at index {after}"),
            What::InstallSnapshot { last } => format!("snapshot up to index {last}"),
            What::SnapshotChunk { last, number } => {
                format!("chunk {} of the snapshot up to index {last}", number + 1)
            }
            What::Forward { request } => format!("forwarded {}", self.command(request.command)),
            What::Request { request } => self.command(request.command),
            What::Answer { request, outcome } => {
                format!(
                    "answer {} to {}",
                    self.outcome(outcome),
                    self.command(request.command)
                )
            }
            What::ConfirmRequest { .. } => "leadership check".to_owned(),
            What::ConfirmReply { .. } => "confirmation".to_owned(),
            What::ReadIndexReply { index, .. } => format!("read index {index}"),
            What::LeaseReply => "promise".to_owned(),
            what => cause
                .own
                .clone()
                .unwrap_or_else(|| StepKind::from(what).to_string().replace('-', " ")),
        }
    }

    /// "B's vote for term 1".
    pub fn describe_cause(&self, cause: &Cause) -> String {
        let from = cause
            .from
            .map_or_else(|| "its".to_owned(), |from| format!("{}'s", self.name(from)));
        let term = cause
            .term
            .map(|term| format!(" for term {term}"))
            .unwrap_or_default();
        format!(
            "{from} {}{term}{}",
            self.label(cause),
            self.aside(&cause.fields)
        )
    }
}

/// The indexes past `after`, up to `last`.
pub(super) fn span(after: Index, last: Index) -> String {
    if after + 1 == last {
        format!("index {last}")
    } else {
        format!("indexes {} to {last}", after + 1)
    }
}
