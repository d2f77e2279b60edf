//! Whether a spec can be explored one term at a time.

use crate::{DiskMode, Spec, StaleRequests};

impl Spec {
    /// What keeps terms from being explored one at a time, and how to do without it.
    pub fn crosses_terms(&self) -> Option<(String, String)> {
        let Self {
            bounds,
            protocol,
            expect,
            ..
        } = self;
        let features = [
            (
                self.has_clients(),
                "checking clients in real time",
                "set bounds.writes and bounds.reads to 0",
            ),
            (
                protocol.stale_requests == StaleRequests::Reject,
                "rejecting stale requests",
                "set protocol.stale-requests = \"ignore\"",
            ),
            (self.adapter.is_some(), "an adapter", "check the model"),
            (
                protocol.pre_vote,
                "pre-vote",
                "set protocol.pre-vote = false",
            ),
            (
                protocol.transfer && protocol.sticky_leader,
                "a transfer that overrides stickiness",
                "set protocol.transfer = false",
            ),
            (
                protocol.disk == DiskMode::Queued,
                "a disk that may lose a term",
                "set protocol.disk = \"instant\"",
            ),
            (bounds.wipes > 0, "losing a disk", "set bounds.wipes = 0"),
            (
                self.has_operator(),
                "a forced configuration",
                "remove failures.forced-shrink and any fault that forces one",
            ),
        ];
        let feature = features
            .into_iter()
            .find(|(is_on, ..)| *is_on)
            .map(|(_, feature, remedy)| (feature.to_owned(), remedy.to_owned()));
        let property = self
            .checked_properties()
            .into_iter()
            .find(|property| !property.allows_closing());
        let mut named = expect
            .reaches
            .iter()
            .chain(&expect.avoids)
            .chain(expect.goals.iter().flatten());
        let milestone = named.find(|milestone| !milestone.allows_closing());
        feature
            .or(property.map(|property| {
                (
                    property.to_string(),
                    format!("leave {property} out of `properties`"),
                )
            }))
            .or(milestone.map(|milestone| {
                (
                    format!("looking for {milestone}"),
                    "leave it out of [expect]".to_owned(),
                )
            }))
    }
}
