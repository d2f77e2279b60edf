//! A configuration of any size, and its quorums.

use std::collections::BTreeSet;
use std::fmt;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Name;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Members {
    pub voters: BTreeSet<Name>,
    /// In a joint configuration, the voters that are to replace `voters`.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub incoming: BTreeSet<Name>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub learners: BTreeSet<Name>,
    /// How many votes elect a leader, if not a majority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub election_quorum: Option<usize>,
    /// How many copies commit an entry, if not a majority.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit_quorum: Option<usize>,
}

impl Members {
    pub(crate) fn all_voters(&self) -> impl Iterator<Item = &Name> {
        self.voters.union(&self.incoming)
    }

    pub(crate) fn elects(&self, votes: impl Fn(&Name) -> bool) -> bool {
        self.is_quorum(self.election_quorum, votes)
    }

    /// Copies commit an entry only if the servers without one could not elect a leader.
    pub(crate) fn commits(&self, holds: impl Fn(&Name) -> bool) -> bool {
        self.is_quorum(self.commit_quorum, &holds) && !self.elects(|voter| !holds(voter))
    }

    /// Whether every majority of this configuration shares a voter with every majority of the `next`.
    pub(crate) fn overlaps(&self, next: &Self) -> bool {
        let must_meet = |old: &BTreeSet<Name>, new: &BTreeSet<Name>| {
            let shared = old.intersection(new).count();
            let needs = |set: &BTreeSet<Name>| majority(set).saturating_sub(set.len() - shared);
            needs(old) + needs(new) > shared
        };
        self.sets()
            .any(|old| next.sets().any(|new| must_meet(old, new)))
    }

    fn is_quorum(&self, size: Option<usize>, counts: impl Fn(&Name) -> bool) -> bool {
        self.sets().all(|set| {
            set.iter().filter(|voter| counts(voter)).count() >= size.unwrap_or(majority(set))
        })
    }

    /// Each set of voters that must agree.
    fn sets(&self) -> impl Iterator<Item = &BTreeSet<Name>> {
        let incoming = Some(&self.incoming).filter(|incoming| !incoming.is_empty());
        [&self.voters].into_iter().chain(incoming)
    }
}

fn majority(voters: &BTreeSet<Name>) -> usize {
    voters.len() / 2 + 1
}

impl fmt::Display for Members {
    /// "voters {a, b, c}", or "joint voters {a, b}+{b, c} with learners {d}".
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let braced = |set: &BTreeSet<Name>| format!("{{{}}}", set.iter().join(", "));
        if !self.incoming.is_empty() {
            f.write_str("joint ")?;
        }
        write!(f, "voters {}", self.sets().map(braced).join("+"))?;
        if !self.learners.is_empty() {
            write!(f, " with learners {}", braced(&self.learners))?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn configurations_overlap_unless_some_two_majorities_miss_each_other() {
        let names = ["0", "1", "2", "3", "4"].map(Name::from);
        let set = |bits: u32| -> BTreeSet<Name> {
            let places = (0..5).filter(|place| bits >> place & 1 == 1);
            places.map(|place| names[place].clone()).collect()
        };
        let of = |bits| Members {
            voters: set(bits),
            ..Members::default()
        };
        for (old, new) in (1..32).map(of).cartesian_product((1..32).map(of)) {
            let splits = (0..32).map(set).any(|side| {
                old.elects(|voter| side.contains(voter))
                    && new.elects(|voter| !side.contains(voter))
            });
            assert_eq!(old.overlaps(&new), !splits, "{old} to {new}");
        }
    }
}
