//! All that partial-order reduction needs of plain expansion.

use raftcheck_system::StepStatus;

use crate::cache::{Cache, LocalStep, Replies};
use crate::intern::Id;
use crate::reduce::closed_rounds::{Rounds, TermEnd};
use crate::reduce::symmetry::Canonicalizer;
use crate::state::{Draft, EdgeStep, Successors};

/// The monitor after a step, and the step's status. `None` if the step is vetoed.
pub type Judged = Option<(Id, StepStatus<()>)>;

/// The parts of a plain expander, which can be borrowed at once.
pub struct Parts<'p, 'a, const N: usize> {
    pub cache: &'p mut Cache<'a, N>,
    pub out: &'p mut Successors<N>,
    pub rounds: Rounds,
    pub symmetry: &'p Canonicalizer<N>,
}

/// Takes single steps, under whichever other reductions are on.
pub trait PlainSteps<'a, const N: usize> {
    fn parts(&mut self) -> Parts<'_, 'a, N>;

    /// Calls `visit` with each step of `actor`, but for those that are known to lead back to `parent`.
    fn for_each_step(
        &mut self,
        parent: &Draft<N>,
        actor: usize,
        visit: impl FnMut(&mut Self, LocalStep),
    );

    /// Judges a step, and adds the violation or the successor that it leads to.
    fn take(&mut self, parent: &Draft<N>, actor: usize, step: LocalStep) -> Judged;

    /// Puts `actor` in the state `local`.
    fn move_actor(&mut self, draft: &mut Draft<N>, actor: usize, local: Id);

    /// Sends a recipient a channel of messages. `reply` is their bit if they are those of a
    /// reply-only step, or else 0.
    fn send(&mut self, draft: &mut Draft<N>, from: usize, send: (u8, Id), reply: Replies);

    /// Adds `draft` as a successor, by an edge that ends in the `last` step, and counts the transition.
    fn emit(&mut self, draft: &Draft<N>, last: Option<EdgeStep>);

    /// Adds the state in which the next term opens as a successor. It counts no transition.
    fn close_term(&mut self, end: &TermEnd<N>);
}
