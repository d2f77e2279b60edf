//! Proof that a search was not empty: the kinds of step that fired and the milestones reached.

use std::collections::BTreeSet;

use raftcheck_system::CoverageBits;
use serde::{Deserialize, Serialize};
use strum::VariantArray;

use crate::{Change, Milestone, Roster, StepKind};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Coverage {
    pub steps: BTreeSet<StepKind>,
    pub milestones: BTreeSet<Milestone>,
}

impl Milestone {
    pub fn mark(self) -> CoverageBits {
        const {
            assert!(
                StepKind::VARIANTS.len() + Milestone::VARIANTS.len() <= CoverageBits::BITS as usize
            )
        };
        1 << (StepKind::VARIANTS.len() + self as usize)
    }
}

impl Change {
    /// The kind of this step and the milestones that it reaches.
    pub fn marks(&self, roster: &Roster) -> CoverageBits {
        1 << StepKind::from(self.cause.what) as usize | Milestone::reached_by(self, roster)
    }
}

impl From<CoverageBits> for Coverage {
    fn from(marks: CoverageBits) -> Self {
        Self {
            steps: StepKind::VARIANTS
                .iter()
                .copied()
                .filter(|&kind| marks >> kind as usize & 1 == 1)
                .collect(),
            milestones: Milestone::VARIANTS
                .iter()
                .copied()
                .filter(|milestone| marks & milestone.mark() != 0)
                .collect(),
        }
    }
}
