//! The engine on systems that are not Raft.

mod agreement;
mod audits;
mod closing;
mod lazy;
mod prompt_stops;
mod spilling;
mod stopping;
mod systems;
mod twins;

use std::sync::Arc;

use raftcheck_engine::trace::Run;
use raftcheck_engine::{Options, SearchOutcome};

impl<S: raftcheck_system::System> twins::Searched for S {
    fn check(&self, options: &Options) -> SearchOutcome<S> {
        raftcheck_engine::check(self, options, &Default::default())
    }

    fn check_with_stateright(self: &Arc<S>, options: &Options) -> SearchOutcome<S> {
        raftcheck_engine::check_with_stateright(self, &Run::new(self), options, &Arc::default())
    }
}
