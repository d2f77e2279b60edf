//! Why survivors are stuck, in words: what each refuses or ignores when they try in turn.

use indexmap::IndexMap;
use itertools::Itertools;
use raftcheck_system::{Action, Effect, ServerId, Step, Violation, handle};

use super::graph::{Graph, Id, Locals};
use super::recovery::{MAX_STATES, RecoveryState, Stuck};
use super::survivors::Task;
use crate::{Observed, Property, ServerSet, StepKind, What, undecided};

/// Who was asked, by whom, and for what.
type Exchange = (ServerId, Option<ServerId>, u8);

impl<S: Observed> Graph<S> {
    pub fn account(&mut self, locals: Locals, stuck: Stuck) -> Violation {
        let task = Task::of(self, &locals).or_else(|| Task::last_resort(self, &locals));
        let task = &task.expect("only survivors can be stuck");
        if stuck == Stuck::AsFarAsSearched {
            return self.gave_up(task.survivors);
        }
        let mut reasons = IndexMap::new();
        let mut state = RecoveryState::new(locals);
        for candidate in task.survivors.iter() {
            let mut given = Vec::new();
            state = RecoveryState::new(locals);
            self.run_calmly(task, &mut state, Some(candidate), |local, message| {
                given.push((local, message))
            });
            reasons.extend(
                given
                    .into_iter()
                    .filter_map(|(local, message)| self.refusal(local, message)),
            );
        }
        let loyalties = self.loyalties(task, &state.locals);
        let roster = &self.system.judge().roster;
        let laggards = self.laggards(&state.locals, state.fresh);
        let mut reasons = reasons.into_values().flatten().collect_vec();
        if reasons.is_empty() {
            reasons.push(match self.servers(&state.locals).find(|(_, server)| server.leads) {
                Some((leader, _)) if state.fresh.is_none() => format!("{} leads, but takes no new entry.", roster.name(leader)),
                Some((leader, _)) => format!(
                    "Nobody refuses anything, but {} never gets the new entry and every change committed on {}.",
                    roster.name(leader),
                    roster.list(laggards.iter())
                ),
                None => "None of them stands and wins.".to_owned(),
            });
        }
        reasons.extend(loyalties);
        let under = task
            .incumbent
            .map(|leader| format!(" under their leader {}", roster.name(leader)));
        let detail = format!(
            "If {} survive{} from here, a new entry cannot be committed{}{}, however calm the network. {}",
            roster.list(task.survivors.iter()),
            if task.survivors.len() == 1 { "s" } else { "" },
            if task.is_for_all { " everywhere" } else { "" },
            under.unwrap_or_default(),
            reasons.join(" "),
        );
        Property::Progress.broken(detail, task.survivors.iter().map(|id| (id, None)))
    }

    /// A sentence for each leader that stands in the way of an election: one that cannot write, or is no incumbent.
    fn loyalties(&mut self, task: &Task, locals: &Locals) -> Vec<String> {
        let loyalty = |leader| {
            let audience = self.audience(leader, locals);
            let roster = &self.system.judge().roster;
            let is_stalled = roster.stalled.contains(leader);
            (!audience.is_empty() && (is_stalled || task.incumbent.is_none())).then(|| {
                format!(
                    "{}{} stays in office, and its heartbeats keep {} from timing out.",
                    roster.name(leader),
                    if is_stalled {
                        ", whose disk has stalled,"
                    } else {
                        ""
                    },
                    roster.list(audience.iter())
                )
            })
        };
        task.survivors.iter().filter_map(loyalty).collect()
    }

    pub fn gave_up(&self, survivors: ServerSet) -> Violation {
        let survivors = self.system.judge().roster.list(survivors.iter());
        undecided(format!(
            "the search for a recovery by {survivors} gave up after {MAX_STATES} states"
        ))
    }

    /// None of the `sides` of the partition can commit. Without a partition, all servers are one side.
    pub fn no_quorum(&self, all: &Locals, sides: &[ServerSet]) -> Violation {
        let roster = &self.system.judge().roster;
        let wiped = self
            .servers(all)
            .filter(|(_, server)| server.wipes > 0)
            .map(|(id, _)| id);
        let wiped: ServerSet = wiped.collect();
        let mut detail = match sides {
            [] => "No quorum is left, since every server is lost.".to_owned(),
            _ => format!(
                "No quorum is left: a new entry cannot be committed by {}, however calm the network.",
                sides
                    .iter()
                    .map(|side| roster.list(side.iter()))
                    .join(", nor by ")
            ),
        };
        if !wiped.is_empty() {
            detail += &format!(" The disk of {} was lost.", roster.list(wiped.iter()));
        }
        Property::Progress.broken(
            detail,
            sides
                .iter()
                .flat_map(|side| side.iter())
                .map(|id| (id, None)),
        )
    }

    /// If the message is a request, its exchange, with a sentence unless the request was granted.
    fn refusal(&self, local: Id, message: Id) -> Option<(Exchange, Option<String>)> {
        let Action { actor, input } = self.action(message);
        let before = self.state(local);
        let roster = &self.system.judge().roster;
        let cause = self.system.cause(input);
        let is_request = matches!(
            cause.what,
            What::VoteRequest
                | What::PreVoteRequest
                | What::Append { .. }
                | What::InstallSnapshot { .. }
        );
        if !is_request || cause.term < Some(self.outline(local).term) {
            return None;
        }
        let name = roster.name(*actor);
        let asked = roster.describe_cause(&cause);
        let words = match handle(&self.system, *actor, before, input.clone()) {
            Effect::Idle => Some(format!("{name} ignores {asked}.")),
            Effect::Panicked(why) => Some(format!("{name} panics on {asked}: {why}.")),
            Effect::Acted { state, sent } => {
                let change = self.system.change(&Step {
                    actor: *actor,
                    input,
                    before,
                    after: &state,
                    sent: &sent,
                });
                let refuses = |sent| {
                    matches!(
                        sent,
                        What::VoteReply { granted: false } | What::AppendRejected { .. }
                    )
                };
                change.sends(refuses).then(|| roster.tell(&change))
            }
        };
        Some((
            (*actor, cause.from, StepKind::from(cause.what) as u8),
            words,
        ))
    }
}
