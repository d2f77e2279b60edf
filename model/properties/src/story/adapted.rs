//! What a real implementation's server does, where the words for our own would claim more than can be seen.
//!
//! Our server refuses a vote for one of three reasons, and a story names it. A real one may have others, may act
//! on a message of an earlier term, and may decline what it is prompted to do.

use crate::{Change, Role, Roster, What};

impl Roster {
    /// What the server makes of its input. `None` if the usual words are true of it.
    pub(super) fn adapted_deeds(&self, change: &Change) -> Option<Vec<String>> {
        if !self.is_adapted {
            return None;
        }
        let Change {
            cause,
            before,
            after,
            ..
        } = change;
        let message = self.describe_cause(cause);
        let from = cause.from.map_or("", |from| self.name(from));
        let is_stale = cause.term.is_some_and(|term| term < before.term);
        let stands = after.term > before.term && after.voted_for == Some(change.server);
        let has_stored = change.stored().next().is_some();
        let has_voted = after.voted_for == cause.from && before.voted_for != cause.from;
        let deed = match cause.what {
            What::ElectionTimeout if !stands && after.role != Role::PreCandidate => {
                "times out".to_owned()
            }
            What::Heartbeat => "sends a heartbeat".to_owned(),
            What::Propose if !has_stored => "is asked to append an entry".to_owned(),
            What::ChangeMembership if !has_stored => "is asked to change the members".to_owned(),
            What::Transfer { to } if !change.sends(|sent| sent == What::TimeoutNow) => {
                format!("is asked to hand over to {}", self.name(to))
            }
            What::OwnTimer if cause.is_tick() => "sees its clock tick".to_owned(),
            What::VoteRequest
                if change.sends(|sent| sent == What::VoteReply { granted: false }) =>
            {
                let term = cause.term.unwrap_or(after.term);
                format!("refuses {from} its vote for term {term}")
            }
            What::VoteRequest
                if has_voted || change.sends(|sent| sent == What::VoteReply { granted: true }) =>
            {
                return None;
            }
            What::Append { .. }
                if change.sends(|sent| matches!(sent, What::AppendRejected { .. })) =>
            {
                format!("rejects {message}")
            }
            What::Append { .. } if has_stored && !is_stale => return None,
            What::Append { .. } if has_stored => {
                format!("stores {} from {message}", self.entries(change.stored())?)
            }
            What::Append { .. }
                if !is_stale
                    && change.sends(|sent| matches!(sent, What::AppendAccepted { .. })) =>
            {
                return None;
            }
            What::InstallSnapshot { .. } if change.installs_snapshot() && !is_stale => return None,
            What::PreVoteRequest if change.sends(|sent| sent == What::PreVoteReply) => return None,
            What::PreVoteReply => return None,
            What::VoteRequest
            | What::PreVoteRequest
            | What::Append { .. }
            | What::AppendRejected { .. }
            | What::InstallSnapshot { .. } => format!("receives {message}"),
            _ if is_stale => format!("receives {message}"),
            What::TimeoutNow => format!("is told by {from} to take over"),
            _ if stands && cause.what != What::ElectionTimeout && cause.from.is_none() => {
                format!("acts on {message}")
            }
            _ => return None,
        };
        let stood = stands.then(|| format!("stands for term {}", after.term));
        Some([deed].into_iter().chain(stood).collect())
    }
}
