//! Confirming reads in batches (thesis §6.4). A round goes out with the heartbeats, and is named after the newest
//! read. It confirms that read and all that came before it.

use raftcheck_properties::RequestId;

use crate::{Body, ReadStage, Turn};

/// A read keeps the place at which it first came. If a retry moved it to the end, a confirmation of its old round
/// would count for reads that came after that round.
pub fn note_arrival(arrivals: &mut Vec<RequestId>, read: RequestId) {
    if !arrivals.contains(&read) {
        arrivals.push(read);
    }
}

/// A round shows that the server led when it was sent, which says nothing of a read that came later.
pub fn round_covers(arrivals: &[RequestId], round: RequestId, read: RequestId) -> bool {
    let place = |id| arrivals.iter().position(|&arrived| arrived == id);
    place(read) <= place(round)
}

impl Turn<'_> {
    pub(crate) fn join_batch(&mut self, read: RequestId) {
        (self.rules.note_arrival)(&mut self.leader_state_mut().arrivals, read);
    }

    /// Asks for the confirmation of the newest read, as long as any read waits for one.
    pub(crate) fn confirm_batch(&mut self) {
        let is_waiting =
            (self.reads.values()).any(|stage| matches!(stage, ReadStage::Confirming { .. }));
        let newest = self
            .leader_state()
            .and_then(|leader| leader.arrivals.last());
        if let (Some(&read), true) = (newest, is_waiting) {
            self.ask_voters(&Body::Confirm { read });
        }
    }

    /// Whether a confirmation of the `round` counts for `read`.
    pub(crate) fn is_in_round(&self, round: RequestId, read: RequestId) -> bool {
        match self.leader_state() {
            Some(leader) if self.options.batch_reads => {
                (self.rules.round_covers)(&leader.arrivals, round, read)
            }
            _ => round == read,
        }
    }
}
