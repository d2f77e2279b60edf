//! Raft's rules for single steps, judged in one pass over what each server recorded.
//!
//! A [`Record`] is one [`Event`] of one server. Records come from log files, which [`judge_files`] reads,
//! or from the steps of a model or an adapter, which [`transcribe`] puts in the same words. Either way they
//! are merged by cause and held to each [`Rule`]. The [`Outcome`] has the first step that broke one, and
//! says which rules the records were too thin for.
//!
//! Nothing here has a search's limits on servers, terms or indexes. A log is kept as one run for each
//! term, so memory does not grow with the number of entries.
//!
//! ```
//! use raftcheck_conform::{Rule, judge_files};
//!
//! let log = r#"
//!     {"raftcheck": "start", "server": "a", "term": 0, "last_index": 0}
//!     {"raftcheck": "stand", "server": "b", "term": 1}
//!     {"raftcheck": "stand", "server": "c", "term": 1}
//!     {"raftcheck": "vote", "server": "a", "term": 1, "for": "b"}
//!     {"raftcheck": "vote", "server": "a", "term": 1, "for": "c"}
//! "#;
//! let judged = judge_files(vec![log.as_bytes()], None, || false).unwrap();
//! let breach = judged.outcome.breach.unwrap();
//! assert_eq!((breach.rule, breach.step.place.line), (Rule::OneVoteATerm, 6));
//! ```

mod event;
mod judge;
mod log;
mod members;
mod merge;
mod outcome;
mod read;
mod rule;
mod step;
mod transcribe;

pub use event::{Accept, Append, Event, Index, Name, Record, Role, Snapshot, Start, Term};
pub use judge::MILESTONES;
pub use members::Members;
pub use merge::judge_in_order;
pub use outcome::{Breach, Outcome};
pub use read::{BadLog, Format, JudgedFiles, judge_files};
pub use rule::{Rule, RuleCount};
pub use step::{Place, State, Step};
pub use transcribe::{transcribe, transcribe_start};
