//! A cluster of Raft servers, as a system that the engine can search.
//!
//! A [`Replica`] is one server: our Raft, the same with a fault, a user's variant, or a real
//! implementation behind an adapter. [`Cluster`] adds all that a spec says around the servers:
//! clients, proposals, crashes, lost disks, a partition, the bounds, and the properties. So every
//! replica gets each of those from the same code.
//!
//! `Cluster` is not generic. It erases each replica's types, so the engine is compiled once, and an
//! edit to a protocol rebuilds only that protocol.
//!
//! ```
//! use raftcheck_cluster::*;
//! use raftcheck_properties::{Cause, Role, View, What};
//! use raftcheck_system::{Input, ServerId, StepStatus, Term, World, rename_fields};
//!
//! /// A server that leads as soon as it times out, and asks nobody.
//! #[derive(Clone)]
//! struct Usurper;
//!
//! #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
//! #[derive(serde::Serialize, serde::Deserialize)]
//! struct Timeout(Term);
//! rename_fields!(Timeout: 0);
//!
//! impl Signal for Timeout {
//!     fn cause(&self) -> Cause {
//!         What::ElectionTimeout.into()
//!     }
//! }
//!
//! impl Replica for Usurper {
//!     type State = Term;
//!     type Message = Timeout;
//!     type Timer = Timeout;
//!
//!     fn start(&self, _: ServerId) -> Term {
//!         Term::ZERO
//!     }
//!
//!     fn step(&self, _: ServerId, _: &Term, input: InputTo<Self>, _: &mut Outbox<Timeout>) -> Option<Term> {
//!         let Input::Timer(Tick::Server(Timeout(term))) = input else { return None };
//!         Some(term)
//!     }
//!
//!     fn timer_for(&self, _: ServerId, _: &Term, prompt: Prompt) -> Option<Timeout> {
//!         let Prompt::ElectionTimeout(term) = prompt else { return None };
//!         Some(Timeout(term))
//!     }
//!
//!     fn view(&self, &term: &Term) -> View {
//!         let role = if term == Term::ZERO { Role::Follower } else { Role::Leader };
//!         View { role, term, ..View::default() }
//!     }
//!
//!     fn log_size(&self, _: &Term) -> usize {
//!         0
//!     }
//! }
//!
//! let spec = toml::from_str("cluster.servers = 2\nbounds = { terms = 1, entries = 0 }").unwrap();
//! let cluster = Cluster::new(spec, Usurper);
//! let start = World::initial(&cluster);
//! let elections = start.actions(&cluster);
//! let one_leader = start.take(&cluster, &elections[0]).unwrap().world;
//! let two_leaders = one_leader.take(&cluster, &elections[1]).unwrap();
//! assert!(matches!(two_leaders.status, StepStatus::Violated(found) if found.property == "election-safety"));
//! ```

mod actor;
mod bounds;
mod by_causes;
mod cluster;
mod erased;
mod hints;
mod network;
mod node;
mod observe;
mod outside;
mod packet;
mod questions;
mod replica;
mod stored;
mod system;
mod upgrade;

pub use by_causes::ByCauses;
pub use cluster::Cluster;
pub use erased::{AnyReplica, AnySignal};
pub use node::Node;
pub use outside::Outsider;
pub use packet::{ClientTimer, EffectMessage, Packet, Tick};
pub use questions::Goal;
pub use replica::{Closing, Detail, InputTo, Outbox, Prompt, Replica, Signal, stable_hash};

/// The source of this crate, which goes into the digest that results and traces carry.
pub static SOURCE: include_dir::Dir = include_dir::include_dir!("$CARGO_MANIFEST_DIR/src");
