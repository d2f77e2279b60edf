//! What a sequence diagram shows, apart from how it is drawn. Steps count from 1.

use raftcheck_properties::{Cause, Index, Roster, What};
use raftcheck_system::{ServerId, Term};
use serde_json::Value;

use crate::inspect::Inspection;
use crate::trace::Trace;

/// A message.
pub struct Arrow {
    pub from: ServerId,
    pub to: ServerId,
    /// The step that first sent the message.
    pub sent: usize,
    pub delivered: Option<usize>,
    pub label: String,
}

/// A client's operation, from its call to its answer.
pub struct Operation {
    pub client: ServerId,
    pub command: String,
    pub called: usize,
    pub answer: Option<(usize, String)>,
}

/// A server's time as leader.
pub struct Leadership {
    pub server: ServerId,
    pub term: Term,
    pub elected: usize,
    pub ended: Option<usize>,
}

/// The first step of the loop in which a run ends, if it ends in one.
pub fn loop_start(trace: &Trace) -> Option<usize> {
    trace
        .loops_from
        .filter(|first| (1..=trace.steps.len()).contains(first))
}

/// What the run ends in: "election-safety is broken. A and B were both elected leader of term 1."
pub fn conclusion(trace: &Trace) -> Option<String> {
    let broken = trace
        .violation
        .as_ref()
        .map(|wrong| format!("{} is broken. {}", wrong.property, wrong.detail));
    broken.or_else(|| {
        trace
            .goal
            .as_ref()
            .map(|goal| format!("The run reaches its goal: {goal}."))
    })
}

/// An arrow for each delivery, then one for each message that is never delivered.
///
/// A replay tells which step first sent the very message. Without one there are only summaries, which
/// two messages may share. The latest that fits is then taken, since the message existed by then.
pub(crate) fn arrows(run: &Inspection) -> Vec<Arrow> {
    let mut sendings: Vec<Sending> = Vec::new();
    let mut arrows = Vec::new();
    for (number, step) in (1..).zip(&run.trace.steps) {
        let mut fitting = sendings.iter_mut().filter(|sending| {
            (sending.to, sending.cause) == (step.server, &step.cause)
                && sending
                    .whole
                    .as_ref()
                    .is_none_or(|whole| *whole == step.input)
        });
        if let Some(sending) = fitting.next_back() {
            sending.is_delivered = true;
            arrows.extend(sending.arrow(&run.roster, Some(number)));
        }
        let whole = run.sent(number).unwrap_or_default();
        for (place, (to, cause)) in step.sent.iter().enumerate() {
            let whole = whole.get(place).cloned();
            let is_known = |earlier: &Sending| (earlier.to, &earlier.whole) == (*to, &whole);
            if whole.is_none() || !sendings.iter().any(is_known) {
                sendings.push(Sending {
                    step: number,
                    to: *to,
                    cause,
                    whole,
                    is_delivered: false,
                });
            }
        }
    }
    let lost = sendings.iter().filter(|sending| !sending.is_delivered);
    arrows.extend(lost.filter_map(|sending| sending.arrow(&run.roster, None)));
    arrows
}

/// A message as a step sent it.
struct Sending<'t> {
    step: usize,
    to: ServerId,
    cause: &'t Cause,
    /// The input that delivers it.
    whole: Option<Value>,
    is_delivered: bool,
}

impl Sending<'_> {
    fn arrow(&self, roster: &Roster, delivered: Option<usize>) -> Option<Arrow> {
        Some(Arrow {
            from: self.cause.from?,
            to: self.to,
            sent: self.step,
            delivered,
            label: roster.label(self.cause),
        })
    }
}

/// Each step that raises its server's commit index, with the new index.
pub fn commits(trace: &Trace) -> impl Iterator<Item = (usize, Index)> {
    let mut known: Vec<Index> = trace.start.iter().map(|view| view.commit).collect();
    (1..).zip(&trace.steps).filter_map(move |(number, step)| {
        let before = std::mem::replace(&mut known[step.server.index()], step.view.commit);
        // A restart only reads an old commit. In a recorded log, a step that is left out may have made it.
        let commits = match trace.recording {
            Some(_) => step
                .cause
                .own
                .as_ref()
                .is_some_and(|name| name.starts_with("commit")),
            None => !step.cause.what.restarts(),
        };
        (commits && step.view.commit > before).then_some((number, step.view.commit))
    })
}

pub fn operations(trace: &Trace, roster: &Roster) -> Vec<Operation> {
    let steps = || (1..).zip(&trace.steps);
    let operations = steps().filter_map(|(called, step)| {
        let What::Invoke { request } = step.cause.what else {
            return None;
        };
        let answer = steps()
            .skip(called)
            .find_map(|(answered, step)| match step.cause.what {
                What::Answer {
                    request: to,
                    outcome,
                } if to == request => Some((answered, roster.outcome(outcome))),
                _ => None,
            });
        Some(Operation {
            client: step.server,
            command: roster.command(request.command),
            called,
            answer,
        })
    });
    operations.collect()
}

pub fn leaderships(trace: &Trace) -> Vec<Leadership> {
    let mut leaderships: Vec<Leadership> = Vec::new();
    for (number, step) in (1..).zip(&trace.steps) {
        let leads = step.view.leads().then_some(step.view.term);
        match leaderships
            .iter_mut()
            .rfind(|leadership| leadership.server == step.server && leadership.ended.is_none())
        {
            Some(leadership) if leads == Some(leadership.term) => continue,
            Some(leadership) => leadership.ended = Some(number),
            None => {}
        }
        leaderships.extend(leads.map(|term| Leadership {
            server: step.server,
            term,
            elected: number,
            ended: None,
        }));
    }
    leaderships
}
