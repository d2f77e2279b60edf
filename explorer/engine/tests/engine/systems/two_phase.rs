//! Two-phase commit. Actor 0 coordinates, and the rest are alike.

use std::borrow::Cow;
use std::collections::BTreeSet;

use raftcheck_system::{
    Hints, Judgement, Semantics, ServerId, Step, StepReport, Symmetry, TermStructure, Violation,
    rename_fields,
};
use stateright::actor::{Actor, Id, Out};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Bug {
    /// The coordinator does not wait for the participant of the highest id.
    SkipsLast,
    /// A participant that has prepared may still abort, but only this one.
    Fickle(u8),
    /// A participant commits on a request to prepare once it has aborted, and ignores it till then.
    WakesLate,
    Panics,
    /// It is the invariant that panics, so that no verdict can be given.
    CannotBeJudged,
}

pub struct TwoPhase {
    pub participants: usize,
    pub bug: Option<Bug>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Phase {
    #[default]
    Working,
    Prepared,
    Committed,
    Aborted,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Node {
    phase: Phase,
    prepared: BTreeSet<ServerId>,
}

rename_fields!(Phase);
rename_fields!(Node: prepared);

const COORDINATOR: ServerId = ServerId(0);

impl TwoPhase {
    fn participants(&self) -> impl Iterator<Item = ServerId> {
        ServerId::all(self.actors()).skip(1)
    }

    fn announce(&self, phase: Phase, out: &mut Out<Self>) {
        self.participants()
            .for_each(|to| out.send(to.into(), phase));
    }
}

impl Actor for TwoPhase {
    type State = Node;
    type Msg = Phase;
    type Timer = Phase;
    type Storage = ();
    type Random = ();

    fn on_start(&self, id: Id, _: &Option<()>, out: &mut Out<Self>) -> Node {
        if id == COORDINATOR.into() {
            self.announce(Phase::Working, out);
        }
        Node::default()
    }

    fn on_msg(&self, id: Id, node: &mut Cow<Node>, from: Id, phase: Phase, out: &mut Out<Self>) {
        match phase {
            Phase::Working if self.bug == Some(Bug::WakesLate) && node.phase == Phase::Aborted => {
                node.to_mut().phase = Phase::Committed;
            }
            Phase::Working => {}
            _ if id != COORDINATOR.into() => node.to_mut().phase = phase,
            _ if node.phase != Phase::Working => {}
            _ => {
                node.to_mut().prepared.insert(from.into());
                let awaited = self.participants - usize::from(self.bug == Some(Bug::SkipsLast));
                if self
                    .participants()
                    .take(awaited)
                    .all(|id| node.prepared.contains(&id))
                {
                    assert!(self.bug != Some(Bug::Panics), "everyone prepared");
                    node.to_mut().phase = Phase::Committed;
                    self.announce(Phase::Committed, out);
                }
            }
        }
    }

    fn on_timeout(&self, id: Id, node: &mut Cow<Node>, &phase: &Phase, out: &mut Out<Self>) {
        node.to_mut().phase = phase;
        if id == COORDINATOR.into() {
            self.announce(phase, out);
        } else if phase == Phase::Prepared {
            out.send(COORDINATOR.into(), phase);
        }
    }
}

impl Semantics for TwoPhase {
    type Monitor = ();
    type Event = ();
    type Facts = Phase;

    fn actors(&self) -> usize {
        self.participants + 1
    }

    fn timers(&self, id: ServerId, node: &Node) -> Vec<Phase> {
        match node.phase {
            Phase::Working if id == COORDINATOR => vec![Phase::Aborted],
            Phase::Working => vec![Phase::Prepared, Phase::Aborted],
            Phase::Prepared if self.bug == Some(Bug::Fickle(id.0)) => vec![Phase::Aborted],
            _ => Vec::new(),
        }
    }

    fn initial_monitor(&self) {}

    fn report(&self, step: &Step<'_, Self>) -> StepReport<()> {
        StepReport {
            event: None,
            coverage: 1 << step.after.phase as u8,
        }
    }

    fn observe(&self, (): &(), (): &()) -> Judgement<()> {
        Judgement::Allowed(())
    }

    fn facts(&self, node: &Node) -> Phase {
        node.phase
    }

    fn invariant(&self, (): &(), phases: &[&Phase]) -> Result<(), Violation> {
        assert!(self.bug != Some(Bug::CannotBeJudged) || !phases.contains(&&Phase::Committed));
        super::require(
            !(phases.contains(&&Phase::Committed) && phases.contains(&&Phase::Aborted)),
            "atomicity",
        )
    }
}

impl Symmetry for TwoPhase {
    fn symmetry(&self) -> Vec<Vec<ServerId>> {
        vec![self.participants().collect()]
    }
}

impl TermStructure for TwoPhase {}

impl Hints for TwoPhase {}
