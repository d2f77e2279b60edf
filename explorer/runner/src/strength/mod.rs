//! What a `holds` is worth: which of the catalogue's faults the same spec would have caught.

mod bounds;
mod remedy;

use std::sync::Arc;

use raftcheck_engine::Control;
use raftcheck_properties::Property;
use raftcheck_spec::{Expect, Fault, Spec};
use serde::{Deserialize, Serialize};

pub use remedy::Suggestion;

use crate::catalogue::{self, Exhibit};
use crate::input::BuiltInSpecs;
use crate::job::{Job, Sample};
use crate::method::Method;
use crate::model::Protocol;
use crate::report::{Report, Verdict};

/// How a spec fares with one fault switched on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Trial {
    pub fault: Fault,
    /// `None` if its search ran out of time or memory.
    pub caught: Option<bool>,
    /// The property that it breaks.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub property: Option<String>,
    /// Why no change of bounds can catch it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
    /// For a miss, the least settings that were found to catch it, as in "bounds.entries = 2".
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub remedy: Vec<String>,
}

/// Is given the name of each search, and gives the function that shows its progress.
type Meters<'a> = &'a mut dyn FnMut(&str) -> Box<dyn FnMut(&Sample)>;

/// Checks one spec under each fault.
pub struct Tester<'a> {
    protocol: &'a Protocol,
    /// The report of the spec as it is.
    report: &'a Report,
    method: Method,
    exhibits: Vec<Exhibit>,
    show: Meters<'a>,
    /// Once this is stopped, so is each search.
    cancel: Arc<Control>,
}

impl<'a> Tester<'a> {
    pub fn new(
        protocol: &'a Protocol,
        built_in: BuiltInSpecs,
        report: &'a Report,
        method: &Method,
        show: Meters<'a>,
    ) -> Self {
        let method = Method {
            saving: None,
            resume: None,
            ..method.clone()
        };
        Self {
            protocol,
            report,
            method,
            exhibits: catalogue::exhibits(built_in),
            show,
            cancel: Arc::default(),
        }
    }

    #[must_use]
    pub fn cancelled_by(self, cancel: Arc<Control>) -> Self {
        Self { cancel, ..self }
    }

    /// Tries each fault that applies.
    pub fn try_all(&mut self) -> Vec<Trial> {
        let faults = self.faults().into_iter();
        faults.map(|fault| self.try_fault(fault)).collect()
    }

    /// The faults that the spec's features allow, and that it does not have already.
    pub fn faults(&self) -> Vec<Fault> {
        let spec = &self.report.resolved_spec;
        let applies = |&fault: &Fault| {
            let faulty = with_fault(spec, fault);
            !spec.protocol.faults.contains(&fault)
                && faulty.validate().is_ok()
                && self.protocol.build(faulty).is_ok()
        };
        self.exhibits
            .iter()
            .map(|exhibit| exhibit.name)
            .filter(applies)
            .collect()
    }

    pub fn try_fault(&mut self, fault: Fault) -> Trial {
        let spec = with_fault(&self.report.resolved_spec, fault);
        let report = self.check(&format!("with {fault}"), spec, self.method.clone());
        let caught = match report.as_ref().map(|report| report.verdict) {
            Some(Verdict::Violated) => Some(true),
            Some(Verdict::Incomplete) => None,
            _ => Some(false),
        };
        let note = match self.exhibit(fault).breaks {
            _ if caught != Some(false) => None,
            _ if report.is_none() => {
                Some("the script no longer plays, so nothing is searched".to_owned())
            }
            None => Some("it breaks no property".to_owned()),
            Some(property) if self.is_out_of_reach(property) => Some(format!(
                "it breaks {property}, which the spec does not check"
            )),
            Some(_) => None,
        };
        let property = report
            .and_then(|report| report.violation)
            .map(|found| found.property);
        Trial {
            fault,
            caught,
            property,
            note,
            remedy: Vec::new(),
        }
    }

    /// Any safety property may show a safety fault in the end, but only its own shows one that rests on timing.
    fn is_out_of_reach(&self, property: Property) -> bool {
        let is_chosen = self.report.resolved_spec.properties.is_some();
        (is_chosen || property.timing().is_some()) && !self.report.properties.contains(&property)
    }

    fn exhibit(&self, fault: Fault) -> &Exhibit {
        let exhibit = self.exhibits.iter().find(|exhibit| exhibit.name == fault);
        exhibit.expect("each fault is in the catalogue")
    }

    /// `None` if the spec is not valid, or its script does not play.
    fn check(&mut self, name: &str, spec: Spec, method: Method) -> Option<Report> {
        spec.validate().ok()?;
        let model = self.protocol.build(spec).ok()?;
        let opening = model.opening().ok()?;
        let job = Job::new(name.to_owned(), model, opening);
        let control = Arc::<Control>::default();
        let obey = || {
            self.cancel
                .stopped()
                .into_iter()
                .for_each(|why| control.stop(why))
        };
        let mut show = (self.show)(name);
        obey();
        job.check(method, &control, &mut |sample| {
            obey();
            show(sample);
        })
        .ok()
    }
}

/// The `spec` with one more fault, and nothing to look for but a violation.
fn with_fault(spec: &Spec, fault: Fault) -> Spec {
    let mut spec = spec.clone();
    spec.protocol.faults.insert(fault);
    let unreachable = std::mem::take(&mut spec.expect.unreachable);
    spec.goals.retain(|name, _| unreachable.contains(name));
    spec.expect = Expect {
        unreachable,
        ..Expect::default()
    };
    spec
}
