//! One spec's system with its types erased, so that every command is written once for Raft and for
//! any variant of it.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use raftcheck_adapter::Adapted;
use raftcheck_engine::trace::Run;
use raftcheck_engine::{
    self as engine, Abandoned, Control, Counts, Incomplete, Options, Reduction, Stop,
};
use raftcheck_properties::UNDECIDED;
use raftcheck_raft::spec::{Adapter, Invalid, Spec};
use raftcheck_raft::variant::{Variant, Wrapped};
use raftcheck_raft::{Observed, Raft};
use raftcheck_system::{Action, ActionOf};
use serde::Deserialize;

pub use crate::identity::Identity;
use crate::method::Engine;
use crate::script::{self, Choice};
use crate::trace::{SavedAction, Trace};

/// Raft or a variant: what turns a spec into a model.
#[derive(Clone)]
pub struct Protocol {
    pub identity: Identity,
    pub adapters: Adapters,
    build: fn(Identity, Spec) -> Result<Box<dyn Model>, Invalid>,
}

/// The commands that a spec may start.
#[derive(Clone)]
pub enum Adapters {
    Any,
    Only(Vec<Adapter>),
}

impl Protocol {
    pub fn raft() -> Self {
        let identity =
            Identity { name: "raft".to_owned(), digest: raftcheck_raft::SOURCE_DIGEST.to_owned() };
        let build = |identity, spec: Spec| match spec.variant.is_empty() {
            true => Ok(Built::boxed(identity, Raft::new(spec))),
            false => Err(Invalid {
                key: "variant".to_owned(),
                cause: "plain Raft has no parameters: run the variant's own program".to_owned(),
            }),
        };
        Self { identity, adapters: Adapters::Only(Vec::new()), build }
    }

    pub fn variant<V: Variant>() -> Self {
        // By lines, so that a checkout with other line endings has the same digest.
        let source: Vec<&str> = V::SOURCE.lines().chain([raftcheck_raft::SOURCE_DIGEST]).collect();
        let digest = format!("{:016x}", xxhash_rust::xxh3::xxh3_64(source.join("\n").as_bytes()));
        let identity = Identity { name: V::NAME.to_owned(), digest };
        Self {
            identity,
            adapters: Adapters::Only(Vec::new()),
            build: |identity, spec| Ok(Built::boxed(identity, Wrapped::<V>::new(spec)?)),
        }
    }

    pub fn build(&self, spec: Spec) -> Result<Box<dyn Model>, Invalid> {
        spec.validate()?;
        match (&spec.adapter, &self.adapters) {
            (None, _) => (self.build)(self.identity.clone(), spec),
            (Some(adapter), Adapters::Only(allowed)) if !allowed.contains(adapter) => {
                Err(Invalid {
                    key: "adapter.command".to_owned(),
                    cause: format!(
                        "it would run `{}`. If you trust that, give the file on the command line with --allow-adapter",
                        crate::escape::inert(&adapter.command.join(" "))
                    ),
                })
            }
            _ => Ok(Built::boxed(
                Identity { name: "adapter".to_owned(), ..self.identity.clone() },
                Adapted::new(spec)?,
            )),
        }
    }
}

pub trait Model: Send + Sync {
    fn identity(&self) -> &Identity;
    fn raft(&self) -> &Raft;
    /// If set, its adapter has failed, and nothing that it has said can be used.
    fn failure(&self) -> Option<String>;
    /// A copy that is judged differently.
    fn edited(&self, edit: &dyn Fn(&mut Raft)) -> Box<dyn Model>;

    /// The steps of the spec's script, and then those by which its partition falls.
    fn opening(&self) -> Result<Vec<SavedAction>, Invalid>;
    /// Takes `moves` until one cannot happen or breaks a property.
    fn replay(&self, moves: &[SavedAction]) -> Trace;
    /// How many of the `moves` come before one with an input that this protocol does not have.
    fn knows(&self, moves: &[SavedAction]) -> usize;
    /// What can happen after `moves`.
    fn choices(&self, moves: &[SavedAction]) -> Vec<Choice>;
    /// The `moves` as lines of a script.
    fn script(&self, moves: &[SavedAction]) -> Vec<String>;
    /// Whether a search can start after `moves`, which it cannot past a budget.
    fn is_within_bounds(&self, moves: &[SavedAction]) -> bool;
    fn search(
        &self,
        opening: &[SavedAction],
        engine: Engine,
        options: &Options,
        control: &Arc<Control>,
    ) -> Searched;
}

/// The engine's outcome, with a trace in place of its run.
pub struct Searched {
    pub ending: SearchEnd,
    pub counts: Counts,
    pub walks: u64,
    pub reductions: BTreeSet<Reduction>,
    pub abandoned: Vec<Abandoned>,
    pub audit_time: Duration,
    pub collision_chance: f64,
    /// Whether it was stopped while working out the way to a violation.
    pub met_violation: bool,
    pub failure: Option<String>,
    /// What a verdict of `holds` takes on trust.
    pub assumption: Option<String>,
}

pub enum SearchEnd {
    Exhausted,
    /// A violation, or the goal that was sought.
    Found(Box<Trace>),
    Incomplete(Incomplete),
    /// A property could not be judged in some state, for this reason.
    Undecided(String),
}

struct Built<S> {
    identity: Identity,
    system: Arc<S>,
}

impl<S: Observed> Built<S> {
    fn boxed(identity: Identity, system: S) -> Box<dyn Model> {
        Box::new(Self { identity, system: Arc::new(system) })
    }

    /// The moves, up to the first that this protocol has no input for.
    fn actions(moves: &[SavedAction]) -> Vec<ActionOf<S>> {
        let action = |step: &SavedAction| {
            Some(Action { actor: step.server, input: Deserialize::deserialize(&step.input).ok()? })
        };
        moves.iter().map_while(action).collect()
    }

    fn run(&self, moves: &[SavedAction]) -> Run<S> {
        Run::replay(&*self.system, &Self::actions(moves))
    }
}

impl<S: Observed> Model for Built<S> {
    fn identity(&self) -> &Identity {
        &self.identity
    }

    fn raft(&self) -> &Raft {
        self.system.raft()
    }

    fn failure(&self) -> Option<String> {
        self.system.failure()
    }

    fn edited(&self, edit: &dyn Fn(&mut Raft)) -> Box<dyn Model> {
        let mut system = S::clone(&self.system);
        edit(system.raft_mut());
        Self::boxed(self.identity.clone(), system)
    }

    fn opening(&self) -> Result<Vec<SavedAction>, Invalid> {
        let played = script::play(&*self.system);
        self.failure()
            .map_or(Ok(()), |cause| Err(Invalid { key: "adapter.command".to_owned(), cause }))?;
        Ok(played?.actions().map(SavedAction::of::<S>).collect())
    }

    fn replay(&self, moves: &[SavedAction]) -> Trace {
        Trace::of(&self.identity, &*self.system, &self.run(moves))
    }

    fn knows(&self, moves: &[SavedAction]) -> usize {
        Self::actions(moves).len()
    }

    fn choices(&self, moves: &[SavedAction]) -> Vec<Choice> {
        script::choices(&*self.system, &self.run(moves))
            .into_iter()
            .map(|(choice, _)| choice)
            .collect()
    }

    fn script(&self, moves: &[SavedAction]) -> Vec<String> {
        script::write(&*self.system, &Self::actions(moves))
    }

    fn is_within_bounds(&self, moves: &[SavedAction]) -> bool {
        !self.run(moves).is_over_budget()
    }

    fn search(
        &self,
        opening: &[SavedAction],
        engine: Engine,
        options: &Options,
        control: &Arc<Control>,
    ) -> Searched {
        // A goal counts only from the end of the opening.
        let (system, mut goalless) = (&self.system, S::clone(&self.system));
        (goalless.raft_mut().judge.goal, goalless.raft_mut().judge.sought) = (Vec::new(), None);
        let opening = Run::replay(&goalless, &Self::actions(opening));
        let outcome = match engine {
            Engine::Fast => engine::check_from(&**system, &opening, options, control),
            Engine::Stateright => engine::check_with_stateright(system, &opening, options, control),
            Engine::Simulation => engine::simulate(&**system, &opening, options, control),
        };
        let holds = matches!(outcome.verdict, engine::Verdict::Holds);
        let assumption = holds.then(|| system.vouch(&|| control.stopped().is_some())).flatten();
        let is_untested =
            system.failure().is_some() || assumption.is_some() && control.stopped().is_some();
        Searched {
            assumption: assumption.filter(|_| !is_untested),
            collision_chance: outcome.collision_chance(),
            ending: match outcome.verdict {
                _ if is_untested => SearchEnd::Incomplete(Incomplete {
                    stop: control.stopped().or(Some(Stop::Signal)),
                    holds_to_term: None,
                }),
                engine::Verdict::Holds => SearchEnd::Exhausted,
                engine::Verdict::Violated(found) if found.violation.property == UNDECIDED => {
                    SearchEnd::Undecided(found.violation.detail)
                }
                engine::Verdict::Violated(found) => {
                    SearchEnd::Found(Box::new(Trace::of(&self.identity, &**system, &found.run)))
                }
                engine::Verdict::Incomplete(incomplete) => SearchEnd::Incomplete(incomplete),
            },
            counts: outcome.counts,
            walks: outcome.walks,
            reductions: outcome.reductions,
            abandoned: outcome.abandoned,
            audit_time: outcome.audit_time,
            met_violation: control.progress().violated,
            failure: control.failure().map(str::to_owned),
        }
    }
}
