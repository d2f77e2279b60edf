//! What a sequence diagram shows, apart from how it is drawn. Steps count from 1.

use raftcheck_properties::{Cause, Roster, What};
use raftcheck_system::{ServerId, Term};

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
pub fn arrows(trace: &Trace, roster: &Roster) -> Vec<Arrow> {
    let mut sent: Vec<(usize, ServerId, &Cause, bool)> = Vec::new();
    let arrow = |(sent, to, cause): (usize, ServerId, &Cause), delivered| {
        Some(Arrow {
            from: cause.from?,
            to,
            sent,
            delivered,
            label: roster.label(cause),
        })
    };
    let mut arrows = Vec::new();
    for (number, step) in (1..).zip(&trace.steps) {
        if let Some((first, to, cause, is_delivered)) = sent
            .iter_mut()
            .find(|(_, to, cause, _)| (*to, *cause) == (step.server, &step.cause))
        {
            *is_delivered = true;
            arrows.extend(arrow((*first, *to, cause), Some(number)));
        }
        for (to, cause) in &step.sent {
            if !sent
                .iter()
                .any(|(_, earlier, known, _)| (earlier, *known) == (to, cause))
            {
                sent.push((number, *to, cause, false));
            }
        }
    }
    arrows.extend(
        sent.into_iter()
            .filter(|(.., is_delivered)| !is_delivered)
            .filter_map(|(first, to, cause, _)| arrow((first, to, cause), None)),
    );
    arrows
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
