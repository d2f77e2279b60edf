//! A spec's script: readable steps, with assertions between them, that lead to where a search starts.
//!
//! A line is an assertion, one of the [`shorthand`]s for several steps, or any one step in the very
//! words in which a story tells it.

mod shorthand;

use std::collections::HashMap;

use itertools::Itertools;
use raftcheck_cluster::Cluster;
use raftcheck_engine::trace::Run;
use raftcheck_properties::{Expression, Observed, What};
use raftcheck_spec::{Invalid, assertion};
use raftcheck_system::{ActionOf, StepStatus};
use serde::Serialize;

use crate::trace::{SavedAction, change, tell};

/// A step that can be taken.
#[derive(Clone, Debug, Serialize)]
pub struct Choice {
    /// No two choices say the same.
    pub says: String,
    /// What an address calls the step.
    pub id: String,
    #[serde(flatten)]
    pub step: SavedAction,
    /// The property that it would break.
    pub breaks: Option<String>,
}

/// Each step after `run` that changes something.
pub fn choices(system: &Cluster, run: &Run<Cluster>) -> Vec<(Choice, ActionOf<Cluster>)> {
    let world = run.world();
    let mut repeats = HashMap::new();
    let choice = |action: ActionOf<Cluster>| {
        let step = world
            .take(system, &action)
            .filter(|step| step.world != *world || step.status != StepStatus::Fine)?;
        let mut says = tell(system, &change(system, world, &action, &step), &step);
        let repeat: &mut u32 = repeats.entry(says.clone()).or_default();
        *repeat += 1;
        if *repeat > 1 {
            says = format!("{says} ({repeat})");
        }
        let breaks = if let StepStatus::Violated(violation) = step.status {
            Some(violation.property)
        } else {
            None
        };
        let saved = SavedAction::of(&action);
        Some((
            Choice {
                says,
                id: saved.id(),
                step: saved,
                breaks,
            },
            action,
        ))
    };
    let actions = if run.violation(system).is_some() {
        Vec::new()
    } else {
        world.actions(system)
    };
    actions
        .into_iter()
        .sorted_by_key(|action| action.actor)
        .filter_map(choice)
        .collect()
}

/// The lines that take `actions`. A step that changes nothing needs none.
pub fn write(system: &Cluster, actions: &[ActionOf<Cluster>]) -> Vec<String> {
    let mut run = Run::new(system);
    let line = |action: &ActionOf<Cluster>| {
        let chosen = choices(system, &run)
            .into_iter()
            .find(|(_, offered)| offered == action);
        run.take(system, action);
        chosen.map(|(choice, _)| choice.says)
    };
    actions.iter().filter_map(line).collect()
}

/// Plays the spec's script, and lets its partition fall and its disk stall. It ends early at a violation, which the search then reports.
///
/// Where the spec lets its script differ, it also ends at a step that cannot be taken, and says which.
pub fn play(system: &Cluster) -> Result<(Run<Cluster>, Option<String>), Invalid> {
    let mut run = Run::new(system);
    let mut difference = None;
    for (place, line) in system.spec.script.iter().enumerate() {
        let invalid = |cause: String| Invalid {
            key: format!("script[{place}]"),
            cause,
        };
        if run.violation(system).is_some() {
            break;
        }
        match play_line(system, &mut run, line.trim()) {
            Err(_) if system.spec.expect.script_may_differ && assertion(line.trim()).is_none() => {
                let line_number = place + 1;
                difference = Some(format!(
                    "The run now differs at line {line_number} of the script, so the search starts before it: {line:?} can no longer happen."
                ));
                break;
            }
            played => played.map_err(invalid)?,
        }
        if run.is_over_budget() {
            return Err(invalid(
                "this goes past one of the spec's [bounds]".to_owned(),
            ));
        }
    }
    let timers = run.world().actions(system).into_iter();
    let cuts = timers
        .filter(|action| {
            matches!(
                system.cause(&action.input).what,
                What::Partition | What::DiskStalls
            )
        })
        .collect_vec();
    Ok((run.followed_by(system, &cuts), difference))
}

fn play_line(system: &Cluster, run: &mut Run<Cluster>, line: &str) -> Result<(), String> {
    if let Some(source) = assertion(line) {
        return check(system, run, source);
    }
    let offered = choices(system, run);
    if let Some((_, action)) = offered
        .iter()
        .find(|(choice, _)| words(&choice.says) == words(line))
    {
        run.take(system, action);
        return Ok(());
    }
    let problem = match shorthand::parse(&words(line), &system.judge.roster) {
        Some(shorthand) if shorthand.play(system, run) => return Ok(()),
        Some(_) => "cannot happen here".to_owned(),
        None => format!(
            "is no step that can happen here, and none of these forms: {}",
            shorthand::FORMS
        ),
    };
    Err(format!(
        "{line:?} {problem}. What can happen next:{}",
        offered
            .iter()
            .map(|(choice, _)| format!("\n  {}", choice.says))
            .join("")
    ))
}

fn check(system: &Cluster, run: &Run<Cluster>, source: &str) -> Result<(), String> {
    let views = run
        .world()
        .actors
        .iter()
        .map(|state| system.view(state))
        .collect_vec();
    if Expression::compile("assert", source, &system.scope())?.on_views(&views)? {
        return Ok(());
    }
    let servers = system.judge.roster.all().iter().map(|id| {
        format!(
            "\n  {}",
            system.judge.roster.describe(id, &views[id.index()])
        )
    });
    Err(format!(
        "the assertion is false. The servers are:{}",
        servers.format("")
    ))
}

/// A line without its letter case, commas and full stops.
fn words(line: &str) -> Vec<String> {
    line.split_whitespace()
        .map(|word| word.trim_end_matches([',', '.']).to_lowercase())
        .collect()
}
