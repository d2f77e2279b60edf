//! Judging one run: which properties it breaks, and where. The explorer's page, `replay`, regression
//! traces and the runs to goals all take their verdict from here.

use raftcheck_properties::Property;
use raftcheck_spec::{Expect, Spec};
use serde::{Deserialize, Serialize};

use crate::model::Model;
use crate::trace::SavedAction;

/// The first step of a run at which one property breaks.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Breach {
    pub property: String,
    /// Steps count from 1, and 0 is the first state.
    pub step: usize,
    pub detail: String,
    /// Whether the run's spec checks the property.
    pub checked: bool,
}

/// What one run does to each property that its spec checks, or would check by default.
///
/// A spec that expects one violation checks nothing else, and a search for a goal checks nothing at
/// all. So a run with no violation of its own may still break something.
#[derive(Default)]
pub struct Review {
    pub properties: Vec<String>,
    /// In the order of their steps.
    pub breaches: Vec<Breach>,
}

impl Review {
    /// A replay ends at the first property to break, so the run is replayed without each that does.
    pub fn of(model: &Model, actions: &[SavedAction]) -> Self {
        let spec = model.spec();
        let checked = spec.checked_properties();
        let by_default = Spec {
            properties: None,
            expect: Expect::default(),
            ..spec.clone()
        };
        let mut unbroken = &by_default.checked_properties() | &checked;
        let properties = unbroken.iter().map(Property::to_string).collect();
        let mut breaches = Vec::new();
        loop {
            let judge = model.edited(|cluster| cluster.judge.properties = unbroken.clone());
            let replayed = judge.replay(actions);
            let Some(violation) = replayed.violation else {
                break;
            };
            // A panic ends every replay, so it comes up again once it has been recorded.
            let is_violated = |property: &&Property| property.to_string() == violation.property;
            let Some(&property) = unbroken.iter().find(is_violated) else {
                break;
            };
            unbroken.remove(&property);
            breaches.push(Breach {
                property: violation.property,
                step: replayed.steps.len(),
                detail: violation.detail,
                checked: checked.contains(&property),
            });
        }
        Self {
            properties,
            breaches,
        }
    }

    /// The breach to lead with: the first of a property that the spec checks, or else the first of any.
    pub fn worst(&self) -> Option<&Breach> {
        self.breaches
            .iter()
            .find(|breach| breach.checked)
            .or(self.breaches.first())
    }
}

impl Breach {
    /// "Step 7 breaks election-safety: A and B were both elected leader of term 1."
    pub fn in_words(&self) -> String {
        let aside = if self.checked {
            ""
        } else {
            ", which the spec does not check"
        };
        format!(
            "Step {} breaks {}{aside}: {}",
            self.step, self.property, self.detail
        )
    }
}
