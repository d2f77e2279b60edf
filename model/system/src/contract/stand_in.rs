//! A system that is searched in place of another.

use super::System;
use crate::{ActionOf, World};

/// A system whose terms close, and which breaks a property whenever a real one does, though not only then.
///
/// No audit checks that claim. A violation is shown only once it has been made a run of the real system.
pub trait StandIn: System {
    type Real: System;

    fn real(&self) -> &Self::Real;

    /// The real state behind one of the stand-in's, unless the actor has been stopped for a side branch.
    fn real_state(
        &self,
        state: Self::State,
    ) -> Option<<Self::Real as stateright::actor::Actor>::State>;

    /// The action that does what a real one of an opening does, or why there is none.
    fn action_for(&self, real: &ActionOf<Self::Real>) -> Result<ActionOf<Self>, String>;

    /// Real actions from `start` that come as close as they can to the violation that `actions` lead to.
    fn realize(
        &self,
        start: &World<Self::Real>,
        actions: &[ActionOf<Self>],
    ) -> Vec<ActionOf<Self::Real>>;
}
