//! What is remembered of the clients' operations, and how each step is judged by it.

use raftcheck_properties::{
    Cause, Change, Event, EventKind, Index, Judge, Monitor, Observed, Outcome, Property, Request,
    Versions, View, What,
};
use raftcheck_spec::{Reads, Spec};
use raftcheck_system::{Judgement, Step, StepReport, Term, TermStructure, rename_fields};

use super::step::{Traced, real_input, request_in};
use super::workloads::Workload;
use super::{ByCauses, ReadSet};
use crate::packet::Packet;

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct CausalMonitor {
    pub timeless: Monitor,
    /// The requests that servers have got, and those that every workload with them has too.
    requests: Workload,
    /// For each watched read, in order.
    freshness: Vec<Freshness>,
    /// In a side branch, the place of the read that it is for.
    pub branch: Option<usize>,
}

rename_fields!(CausalMonitor: timeless);

/// Versions of the key of one read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
struct Freshness {
    /// The highest that an answer has shown which can come before the read's call.
    answered: u8,
    /// The highest that such an answer has shown in an early step.
    early: u8,
    /// The lowest that the read may show, unless no write can outdate that.
    shown: Option<u8>,
}

/// What one step of a server means to the monitor.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CausalEvent {
    /// The request that the server has acted on.
    received: Option<Request>,
    /// Whether a crash can still undo the step, so that the monitor must not remember that request.
    is_tentative: bool,
    timeless: Vec<Event>,
    acts: Vec<Act>,
}

rename_fields!(CausalEvent: timeless);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Act {
    Answered(Answer),
    /// A watched read now waits only for this index to be applied.
    Confirmed(Request, Index),
    /// The server appended as leader, or forwarded, a request other than the one that it got.
    Invented,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Answer {
    request: Request,
    outcome: Outcome,
    applied: Index,
    /// The reads for which the step is late.
    late: ReadSet,
    /// Whether it is a read that was confirmed at an index that is now applied.
    was_confirmed: bool,
}

impl CausalMonitor {
    pub fn new(watched: usize) -> Self {
        Self {
            freshness: vec![Freshness::default(); watched],
            ..Self::default()
        }
    }

    pub fn history(&self) -> Self {
        Self {
            timeless: self.timeless.history(),
            branch: self.branch,
            ..Self::default()
        }
    }

    /// Outside a side branch, every answer so far now counts as early, and each read is watched afresh.
    pub fn closed(&self) -> Self {
        let afresh = |read: &Freshness| match self.branch {
            Some(_) => *read,
            None => Freshness {
                early: read.answered,
                shown: None,
                ..*read
            },
        };
        Self {
            timeless: self.timeless.closed(),
            freshness: self.freshness.iter().map(afresh).collect(),
            ..self.clone()
        }
    }

    /// The monitor of the side branch for the read at this `place`, if a later answer could outdate that read.
    pub fn in_branch(&self, place: usize) -> Option<Self> {
        let shown = self.freshness[place]
            .shown
            .filter(|_| self.branch.is_none())?;
        let mut freshness = vec![Freshness::default(); self.freshness.len()];
        freshness[place].shown = Some(shown);
        Some(Self {
            timeless: self.timeless.closed(),
            requests: self.requests.clone(),
            freshness,
            branch: Some(place),
        })
    }
}

impl ByCauses {
    pub(super) fn judge_under(&self, monitor: &CausalMonitor) -> &Judge {
        match monitor.branch {
            None => &self.timeless.judge,
            Some(_) => &self.recorder,
        }
    }

    pub(super) fn summary(
        &self,
        step: &Step<'_, Self>,
        before: &Traced,
        after: &Traced,
    ) -> StepReport<CausalEvent> {
        let sent = step.sent.iter().map(|(to, message)| match message.packet {
            Packet::Answer(request, _) => (request.id.client, message.packet.clone()),
            _ => (*to, message.packet.clone()),
        });
        let real = Step {
            actor: step.actor,
            input: &real_input(step.input),
            before: &before.node,
            after: &after.node,
            sent: &sent.collect(),
        };
        let StepReport {
            event,
            mut coverage,
        } = self.timeless.events_of(&real);
        let mut timeless = event.unwrap_or_default();
        let change = self.timeless.change(&real);
        // A server that acts on a forwarded request could have got it from the client at that moment.
        let received = match change.cause.what {
            What::Forward { request } => Some(request),
            _ => request_in(step.input),
        };
        if let Some(request) = received {
            // A request that may come at any time stands for its call, its retries, and a client that moves on.
            let Spec {
                bounds, clients, ..
            } = &self.real.spec;
            let moves_on = (clients.give_up && bounds.writes + bounds.reads > 1)
                .then_some(What::GiveUp { request });
            for what in [What::Invoke { request }, What::Retry]
                .into_iter()
                .chain(moves_on)
            {
                coverage |= self.client_report(request, what).coverage;
            }
        }
        let mut acts = self.acts_of(&change, received);
        for (_, message) in &change.sent {
            let What::Answer { request, outcome } = message.what else {
                continue;
            };
            let heard = self.client_report(request, message.what);
            timeless.extend(heard.event.into_iter().flatten());
            coverage |= heard.coverage;
            let is_ready = |index| index <= change.after.applied;
            acts.push(Act::Answered(Answer {
                request,
                outcome,
                applied: change.after.applied,
                late: after.late_in(change.after.term),
                was_confirmed: confirmed_reads(&change.before)
                    .any(|(read, index)| read == request && is_ready(index)),
            }));
        }
        let is_news = received.is_some() || !timeless.is_empty() || !acts.is_empty();
        let event = is_news.then(|| CausalEvent {
            received,
            is_tentative: received.is_some()
                && self.real.term_on_disk(&after.node) < change.after.term,
            timeless,
            acts,
        });
        StepReport { event, coverage }
    }

    /// What the judge makes of a step of the client of `request`.
    fn client_report(&self, request: Request, what: What) -> StepReport<Vec<Event>> {
        self.timeless.judge.report(&Change {
            server: request.id.client,
            cause: Cause::from(what),
            before: View::default(),
            after: View::default(),
            sent: Vec::new(),
            across_shrink: false,
            took_effect: false,
        })
    }

    /// What a step does for clients, other than answer them.
    fn acts_of(&self, change: &Change, received: Option<Request>) -> Vec<Act> {
        let is_new = |&read: &(Request, Index)| {
            self.set_of(read.0) != 0 && confirmed_reads(&change.before).all(|old| old != read)
        };
        let confirmed = confirmed_reads(&change.after).filter(is_new);
        let mut acts: Vec<Act> = confirmed
            .map(|(read, index)| Act::Confirmed(read, index))
            .collect();
        let appended = change.stored().filter_map(|(_, entry)| entry.request());
        let forwarded = change
            .sent
            .iter()
            .filter_map(|(_, message)| match message.what {
                What::Forward { request } => Some(request),
                _ => None,
            });
        // A flush sends what earlier steps have forwarded.
        let mut passed_on = (appended.filter(|_| change.acts_as_leader()))
            .chain(forwarded.filter(|_| change.before.flushed.is_none()));
        if (self.checks(Property::Linearizability) || self.checks(Property::Validity))
            && passed_on.any(|request| Some(request) != received)
        {
            acts.push(Act::Invented);
        }
        acts
    }

    pub(super) fn judged(
        &self,
        monitor: &CausalMonitor,
        event: &CausalEvent,
    ) -> Judgement<CausalMonitor> {
        let mut next = monitor.clone();
        let mut events = Vec::new();
        if let Some(request) = event.received {
            next.requests.insert(request);
            let is_over = monitor
                .branch
                .is_some_and(|place| self.watched[place] == request);
            let Some(implied) = self
                .workloads
                .implied_by(&next.requests)
                .filter(|_| !is_over)
            else {
                return Judgement::Vetoed;
            };
            next.requests = if event.is_tentative {
                monitor.requests.clone()
            } else {
                implied
            };
            events.extend(
                next.requests
                    .difference(&monitor.requests)
                    .map(|&request| Event {
                        server: request.id.client,
                        term: Term::ZERO,
                        kind: EventKind::Invoked(request),
                    }),
            );
        }
        events.extend(event.timeless.iter().cloned());
        let timeless = self
            .judge_under(monitor)
            .observe(&monitor.timeless, &events);
        if let Judgement::Allowed(after) | Judgement::OverBudget(after) = &timeless {
            next.timeless = after.clone();
            if !event
                .acts
                .iter()
                .all(|&act| self.record(&mut next, act).is_some())
            {
                let detail = "The order of the log does not explain what a client may hear.";
                return Judgement::Violated(
                    Property::Linearizability.broken(detail.to_owned(), []),
                );
            }
        }
        timeless.map(|_| next)
    }

    /// `None` if the `act` breaks one of the three conditions.
    fn record(&self, monitor: &mut CausalMonitor, act: Act) -> Option<()> {
        let versions = |monitor: &CausalMonitor, last| {
            Versions::up_to(&self.real.judge.roster, &monitor.timeless, last)
        };
        match act {
            Act::Invented => return None,
            _ if !self.checks(Property::Linearizability) => {}
            // A refusal says nothing of whether the request ran.
            Act::Answered(Answer {
                outcome: Outcome::Expired,
                ..
            }) => {}
            Act::Confirmed(read, index) => {
                let version = versions(monitor, index)?.of(read.command.key()?);
                self.note_shown(monitor, read, version);
            }
            Act::Answered(
                answer @ Answer {
                    request, outcome, ..
                },
            ) => {
                let versions = versions(monitor, answer.applied)?;
                let version = match request.command.is_read()
                    && self.real.spec.protocol.reads != Reads::Log
                {
                    true => versions.of_read(request.command.key()?, outcome)?,
                    false => versions.of_entry(request, outcome)?,
                };
                if !answer.was_confirmed {
                    self.note_shown(monitor, request, version);
                }
                for (place, read) in monitor.freshness.iter_mut().enumerate() {
                    if self.workloads.can_precede(request, self.watched[place]) {
                        read.answered = read.answered.max(version);
                        if answer.late >> place & 1 == 0 {
                            read.early = read.early.max(version);
                        }
                    }
                }
            }
        }
        let is_fresh = |read: &Freshness| read.shown.is_none_or(|shown| shown >= read.early);
        monitor.freshness.iter().all(is_fresh).then_some(())
    }

    fn note_shown(&self, monitor: &mut CausalMonitor, request: Request, version: u8) {
        if let Some(place) = self.watched.iter().position(|&read| read == request)
            && version < self.real.spec.bounds.writes
            && monitor.branch.is_none()
        {
            let shown = &mut monitor.freshness[place].shown;
            *shown = Some(shown.map_or(version, |lowest| lowest.min(version)));
        }
    }
}

fn confirmed_reads(view: &View) -> impl Iterator<Item = (Request, Index)> {
    (view.reads.iter()).filter_map(|read| Some((read.request, read.confirmed?)))
}
