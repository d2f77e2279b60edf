//! Making a real run of a path through the reduced graph.

use std::collections::HashSet;

use raftcheck_system::{
    Action, ActionOf, Effect, Input, Renaming, ServerId, StepStatus, System, numbering,
};

use super::catch_up::Sought;
use super::run::Run;
use crate::control::Control;
use crate::memo::Memo;
use crate::state::{EdgeStep, PathEdge};

/// The real run that comes closest to a path. It ends in a violation unless a reduction has added that path.
pub struct Lead<S: System> {
    pub run: Run<S>,
    /// The highest term on the path.
    pub last_term: u16,
}

/// The steps of a path between two ends of a term, under their real names.
struct Round<S: System> {
    /// The open term, or the highest if several are.
    term: u16,
    /// Each action, and the state in which it leaves its actor in the search.
    steps: Vec<(ActionOf<S>, S::State)>,
}

/// Follows `path` from where the `opening` ends, until it breaks a property or `control` is stopped. It leaves out
/// each step for which it finds no real way.
pub fn unfold<S: System>(
    memo: &Memo<'_, S>,
    opening: &Run<S>,
    path: &[PathEdge],
    control: &Control,
) -> Lead<S> {
    let rounds = rounds(memo, opening, path);
    let mut follower = Follower {
        memo,
        control,
        run: opening.clone(),
    };
    let last_term = rounds.last().map_or(0, |round| round.term);
    for (place, mut round) in rounds.into_iter().enumerate() {
        if place > 0 {
            follower.prepare(&mut round);
        }
        for (action, state) in &round.steps {
            if !follower.run.is_over() && !control.is_stopped() {
                follower.take(action, state);
            }
        }
    }
    Lead {
        run: follower.run,
        last_term,
    }
}

/// Gives the steps of `path` their real names and terms. Those by which an actor only prepares to enter a term
/// are left out, since a real actor prepares in its own way.
fn rounds<S: System>(memo: &Memo<'_, S>, opening: &Run<S>, path: &[PathEdge]) -> Vec<Round<S>> {
    let system = memo.system;
    let first = memo.setup.first_terms;
    let actors = opening.world().actors.iter();
    let mut states: Vec<S::State> = actors.map(|state| (**state).clone()).collect();
    // The real name of each actor and term of the reduced state. The last term is the one after the open one.
    let mut servers: Vec<ServerId> = ServerId::all(system.actors()).collect();
    let mut terms: Vec<u16> = (0..=first + 1).collect();
    let mut rounds = vec![Round {
        term: first,
        steps: Vec::new(),
    }];
    for edge in path {
        for &step in &edge.steps {
            let is_first = rounds.len() == 1;
            let round = rounds.last_mut().expect("there is a first round");
            match step {
                EdgeStep::Step { actor, input } => {
                    let action = Renaming {
                        servers: &servers,
                        terms: &terms,
                    }
                    .of(&Action {
                        actor: ServerId(actor),
                        input: memo.inputs.get(input).clone(),
                    });
                    let state = &mut states[action.actor.index()];
                    let mut takes_part = is_first || memo.number_of_term(state) == round.term;
                    match memo.effect(action.actor, state, &action.input) {
                        Effect::Acted { state: next, .. } => *state = next,
                        _ => takes_part = true,
                    }
                    if takes_part || memo.number_of_term(state) == round.term {
                        round.steps.push((action, state.clone()));
                    }
                }
                EdgeStep::Close(kept) => {
                    let term = round.term + 1;
                    let real = |kept: u16| terms.get(usize::from(kept)).copied().unwrap_or(term);
                    terms =
                        (kept.numbers().into_iter().map(real).chain([term, term + 1])).collect();
                    states = states.iter().map(|state| system.close(state)).collect();
                    let steps = Vec::new();
                    rounds.push(Round { term, steps });
                }
            }
        }
        for (real, &place) in servers.clone().into_iter().zip(&edge.places) {
            servers[usize::from(place)] = real;
        }
    }
    rounds
}

/// A real run that follows the search's.
struct Follower<'a, S: System> {
    memo: &'a Memo<'a, S>,
    control: &'a Control,
    run: Run<S>,
}

impl<S: System> Follower<'_, S> {
    /// Takes an `action`, or else other steps that leave its actor in the same `state`.
    fn take(&mut self, action: &ActionOf<S>, state: &S::State) {
        let system = self.memo.system;
        if !self.run.take_catching_up(system, action, self.control)
            && let Some(steps) = self.way_to(action.actor, state)
        {
            self.run.take_all(system, &steps, self.control);
        }
    }

    fn way_to(&self, actor: ServerId, state: &S::State) -> Option<Vec<ActionOf<S>>> {
        let term = self.memo.number_of_term(state);
        let wanted = self.flushed(actor, state);
        let sought = Sought {
            actor,
            last_term: term.checked_sub(1)?,
            may_ask: true,
            is_it: &|_, reached| {
                self.memo.number_of_term(reached) == term && self.flushed(actor, reached) == wanted
            },
        };
        self.run.way_to(self.memo.system, &sought, self.control)
    }

    /// An actor's `state` once all its writes are complete.
    fn flushed(&self, actor: ServerId, state: &S::State) -> S::State {
        let mut state = state.clone();
        while let Some(timer) = self.memo.system.next_write(&state)
            && let Effect::Acted { state: next, .. } =
                self.memo.effect(actor, &state, &Input::Timer(timer))
            && next != state
        {
            state = next;
        }
        state
    }

    /// Does all that must come before anybody enters the term of a `round`. Once they have, others can no longer
    /// grant a pre-vote for it.
    fn prepare(&mut self, round: &mut Round<S>) {
        let system = self.memo.system;
        for actor in ServerId::all(system.actors()) {
            self.settle(actor);
        }
        let mut has_entered = HashSet::new();
        for (action, state) in &mut round.steps {
            if has_entered.insert(action.actor)
                && let Input::Deliver { from, message } = &action.input
                && self.memo.is_ambient(*from, action.actor, message)
                && !self.run.is_over()
                && let Some(mut steps) = self.way_to(action.actor, state)
                && let Some(entering) = steps.pop()
                && self.run.take_all(system, &steps, self.control)
            {
                *action = entering;
            }
        }
    }

    /// Brings an actor nearer to its closed form by its timers: it stops leading, completes its writes, and
    /// forgets its leader. Shrinking removes what was not needed.
    fn settle(&mut self, actor: ServerId) {
        let system = self.memo.system;
        let state = |run: &Run<S>| run.world().actors[actor.index()].clone();
        let closed = system.close(&state(&self.run));
        let term = numbering::number(system.term(&state(&self.run)));
        let mut seen = HashSet::from([state(&self.run)]);
        while !self.run.is_over()
            && !self.control.is_stopped()
            && (!self.memo.crossing.is_empty() || system.next_write(&state(&self.run)).is_some())
        {
            let timers = system.timers(actor, &state(&self.run)).into_iter();
            let mut actions = timers
                .map(Input::Timer)
                .map(|input| Action { actor, input });
            let settles = |action: &ActionOf<S>| {
                self.run.world().take(system, action).is_some_and(|step| {
                    let reached = &step.world.actors[actor.index()];
                    step.status == StepStatus::Fine
                        && system.close(reached) == closed
                        && self.memo.number_of_term(reached) == term
                        && seen.insert(reached.clone())
                })
            };
            let Some(action) = actions.find(settles) else {
                return;
            };
            self.run.take(system, &action);
        }
    }
}
