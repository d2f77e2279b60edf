//! What a `holds` is worth, in words.

use itertools::Itertools;
use raftcheck_properties::and_list;

use super::{BAD, GOOD, WARN, count, inert};
use crate::report::{Report, Verdict};
use crate::strength::{Suggestion, Trial};

/// A sentence on what never happened, and one on the faults that were tried, where the report has those.
pub fn worth(report: &Report) -> Vec<String> {
    let never =
        (!report.never.is_empty()).then(|| format!("In these runs, {}.", and_list(&report.never)));
    never
        .into_iter()
        .chain(report.strength.as_deref().map(tally))
        .collect()
}

/// "It catches 9 of the 12 faults that apply, and misses …".
pub fn tally(trials: &[Trial]) -> String {
    let with = |caught| {
        trials
            .iter()
            .filter(move |trial| trial.caught == caught)
            .map(|trial| trial.fault)
    };
    let mut words = format!(
        "It catches {} of the {} faults that apply.",
        with(Some(true)).count(),
        trials.len()
    );
    for (caught, verb) in [
        (Some(false), "It misses"),
        (None, "The search ran out with"),
    ] {
        if with(caught).next().is_some() {
            words += &format!(" {verb} {}.", and_list(with(caught)));
        }
    }
    words
}

pub fn trial(trial: &Trial) -> String {
    let (style, word) = match trial.caught {
        Some(true) => (GOOD, "caught "),
        Some(false) => (BAD, "missed "),
        None => (WARN, "ran out"),
    };
    let why = match (&trial.property, &trial.note) {
        (Some(words), _) | (_, Some(words)) => format!(": {words}"),
        _ if !trial.remedy.is_empty() => format!(": caught with {}", and_list(&trial.remedy)),
        _ if trial.caught == Some(false) => {
            ": no larger bounds that were tried catch it either".to_owned()
        }
        _ => String::new(),
    };
    format!("  {style}{word}{style:#}  {}{}", trial.fault, inert(&why))
}

pub fn suggestion(
    Suggestion {
        settings,
        catches,
        report,
    }: &Suggestion,
) -> String {
    let states = count(report.states);
    let seconds = report.seconds;
    let cost = match report.verdict {
        Verdict::Incomplete => {
            format!("It was unfinished after {states} states and {seconds:.0} s.")
        }
        Verdict::Violated => format!("With no fault, it is {}.", report.in_a_word()),
        _ => format!("It holds in {states} states and {seconds:.1} s."),
    };
    let gain = match &catches[..] {
        [] => String::new(),
        faults => format!(" That also catches {}.", and_list(faults)),
    };
    format!("Suggested: {}.{gain} {cost}", settings.iter().join(", "))
}
