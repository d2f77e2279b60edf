//! Whether a spec can be explored one term at a time.

use crate::{Reads, Spec};

impl Spec {
    /// Whether leaders ask for leases. A lease only serves reads and delays votes, so it is left out where nobody reads and
    /// no property minds a delay.
    pub fn takes_leases(&self) -> bool {
        let minds_delay = || {
            self.checked_properties()
                .iter()
                .any(|property| property.timing().is_some())
        };
        self.protocol.reads == Reads::Lease && (self.bounds.reads > 0 || minds_delay())
    }

    /// What keeps terms from being explored one at a time, and how to do without it.
    ///
    /// Only what no audit can see is listed: what the spec assumes or asks of real time, and what the search by
    /// causes does not model. All that a server does is left to the audits.
    pub fn crosses_terms(&self) -> Option<(String, String)> {
        let Self {
            bounds,
            protocol,
            expect,
            ..
        } = self;
        let features = [
            (
                self.adapter.is_some() && protocol.transfer,
                "an adapter's hand-over, in which a message makes a server stand,",
                "set protocol.transfer = false",
            ),
            (
                self.adapter.is_some() && protocol.clocks.is_some(),
                "an adapter's clock",
                "set protocol.reads = \"read-index\"",
            ),
            (
                self.has_operator(),
                "a forced configuration",
                "remove failures.forced-shrink and any fault that forces one",
            ),
            (
                bounds.reads > 0 && protocol.reads == Reads::Lease,
                "a lease, which rests on real time,",
                "set protocol.reads = \"read-index\"",
            ),
            (
                self.failures.stalled_disk.is_some(),
                "a disk that stalls for good",
                "remove failures.stalled-disk",
            ),
            (
                self.has_effects(),
                "an outside effect",
                "leave \"order\" out of clients.commands",
            ),
            (
                self.has_clients() && self.clients.reuse_ids,
                "a client that reuses ids",
                "set clients.reuse-ids = false",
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
