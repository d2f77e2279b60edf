//! For a fault that a spec misses, the least change of bounds that catches it, and one spec with all those changes.
//!
//! The fault's own spec in the catalogue says which bounds are enough. So the search starts by raising each to that,
//! and then lowers one after the other for as long as the fault is still caught.

use std::collections::BTreeMap;
use std::time::Duration;

use raftcheck_spec::{Fault, Spec};
use strum::VariantArray;

use super::bounds::{ANY, Bound};
use super::{Tester, Trial, with_fault};
use crate::method::Method;
use crate::report::{Report, Verdict};

/// The least time that one try gets. A slow spec's tries get [`TRY_FACTOR`] times its own.
const TRY_TIME: Duration = Duration::from_secs(3);
const TRY_FACTOR: f64 = 4.0;

/// How many tries' time the suggested spec gets, unless there is a timeout.
const SUGGESTION_TRIES: u32 = 10;

/// Where the catalogue has any number of terms, so many are tried for a spec that cannot have that. Figure 8 needs them.
const ENOUGH_TERMS: u16 = 4;

type Raised = BTreeMap<Bound, u16>;

/// A stronger spec.
pub struct Suggestion {
    /// How it differs from the one that was tested.
    pub settings: Vec<String>,
    /// The faults that it was seen to catch, and the tested one misses.
    pub catches: Vec<Fault>,
    /// Its check without any of them, which gives its cost.
    pub report: Report,
}

impl Tester<'_> {
    /// Looks for a remedy for each miss, and notes it in its trial. Gives the spec with all of them, if there are any.
    pub fn suggest(&mut self, trials: &mut [Trial]) -> Option<Suggestion> {
        let mut all = Raised::new();
        let mut mended = Vec::new();
        for trial in trials
            .iter_mut()
            .filter(|trial| trial.caught == Some(false) && trial.note.is_none())
        {
            let Some(raised) = self.remedy(trial.fault) else {
                continue;
            };
            trial.remedy = self.raised(&raised).1;
            for (bound, to) in raised {
                all.entry(bound)
                    .and_modify(|highest| *highest = to.max(*highest))
                    .or_insert(to);
            }
            mended.push(trial.fault);
        }
        // A spec that does not finish is of no use, so the costliest changes go until it does.
        while !all.is_empty() {
            let (spec, settings) = self.raised(&all);
            let mut method = self.method.clone();
            method
                .limits
                .timeout
                .get_or_insert(self.try_time() * SUGGESTION_TRIES);
            let report = self.check("the suggested spec", spec, method);
            if let Some(report) =
                report.filter(|report| report.verdict != Verdict::Incomplete || all.len() == 1)
            {
                mended.retain(|&fault| self.catches(fault, &all));
                return Some(Suggestion {
                    settings,
                    catches: mended,
                    report,
                });
            }
            all.pop_first();
        }
        None
    }

    fn remedy(&mut self, fault: Fault) -> Option<Raised> {
        let spec = &self.report.resolved_spec;
        let own = self.exhibit(fault).own_spec.clone();
        let suitable = || {
            Bound::VARIANTS
                .iter()
                .copied()
                .filter(|bound| bound.suits(spec))
        };
        let enough = |bound: Bound| match bound.of(&own) {
            ANY if bound == Bound::Terms && spec.crosses_terms().is_some() => ENOUGH_TERMS,
            to => to,
        };
        let hinted: Raised = suitable()
            .map(|bound| (bound, enough(bound)))
            .filter(|&(bound, to)| to > bound.of(spec))
            .collect();
        // Other features than the catalogue's may take more room.
        let roomier = [Bound::Entries, Bound::Terms]
            .into_iter()
            .filter_map(|bound| {
                let from = hinted.get(&bound).copied().unwrap_or(bound.of(spec));
                Some(
                    hinted
                        .clone()
                        .into_iter()
                        .chain([(bound, from.checked_add(1)?)])
                        .collect(),
                )
            });
        let mut raised = [hinted.clone()]
            .into_iter()
            .chain(roomier)
            .find(|raised| !raised.is_empty() && self.catches(fault, raised))?;
        for bound in raised.clone().into_keys() {
            let is_count = !matches!(bound, Bound::Candidates) && raised[&bound] != ANY;
            let lowest = bound.of(spec);
            let lower = (lowest..if is_count { raised[&bound] } else { lowest + 1 }).map(|to| {
                let mut fewer = raised.clone();
                fewer.insert(bound, to);
                fewer.retain(|bound, to| *to > bound.of(spec));
                fewer
            });
            let mut lower = lower.collect::<Vec<_>>().into_iter();
            if let Some(fewer) = lower.find(|fewer| !fewer.is_empty() && self.catches(fault, fewer))
            {
                raised = fewer;
            }
        }
        Some(raised)
    }

    /// Whether the spec with these bounds `raised` catches the `fault` in the time of one try.
    fn catches(&mut self, fault: Fault, raised: &Raised) -> bool {
        let (spec, settings) = self.raised(raised);
        let mut method: Method = self.method.clone();
        method.limits.timeout = Some(self.try_time());
        let name = format!("with {fault} and {}", settings.join(", "));
        let report = self.check(&name, with_fault(&spec, fault), method);
        report.is_some_and(|report| report.verdict == Verdict::Violated)
    }

    fn raised(&self, raised: &Raised) -> (Spec, Vec<String>) {
        let mut spec = self.report.resolved_spec.clone();
        let settings = raised
            .iter()
            .map(|(bound, &to)| bound.raise(&mut spec, to))
            .collect();
        (spec, settings)
    }

    fn try_time(&self) -> Duration {
        TRY_TIME.max(Duration::from_secs_f64(self.report.seconds * TRY_FACTOR))
    }
}
