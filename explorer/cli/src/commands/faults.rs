//! `raftcheck faults`: the catalogue as a list, as JSON or as a page.

use itertools::Itertools;

use crate::args::FaultsArgs;
use crate::terminal;
use raftcheck_runner::BadInput;
use raftcheck_runner::catalogue::{Exhibit, exhibits};
use raftcheck_runner::exit::Exit;
use raftcheck_runner::gate::Baseline;
use raftcheck_runner::input::BuiltInSpecs;

const INTRODUCTION: &str = "\
<!-- `raftcheck faults --page reports/baseline.json` writes this. -->
# Faults

`--fault NAME` switches a mistake on in any spec. Each has a spec of its own under specs/faults, which
holds once the fault is off. A source is the report of a real bug, or else the text that gives the rule.
[Testing the checker](trust.md) covers the mistakes that nobody has listed.
";

pub fn run(built_in: BuiltInSpecs, args: &FaultsArgs) -> Result<Exit, BadInput> {
    let baseline = args.page.as_deref().map(Baseline::read).transpose()?;
    baseline
        .iter()
        .for_each(|_| terminal::say(INTRODUCTION.trim_end()));
    for exhibit in exhibits(built_in) {
        let Exhibit {
            name,
            breaks,
            mistake,
            ..
        } = &exhibit;
        terminal::say(&match &baseline {
            Some(baseline) => section(&exhibit, baseline),
            None if args.json => serde_json::to_string(&exhibit).expect("it is plain data"),
            None => format!(
                "{name}\n  {mistake} It breaks {}.",
                breaks.map_or("nothing".to_owned(), |property| property.to_string())
            ),
        });
    }
    Ok(Exit::Ok)
}

fn section(exhibit: &Exhibit, baseline: &Baseline) -> String {
    let Exhibit {
        name,
        breaks,
        spec,
        rule,
        mistake,
        harm,
        source,
        bounds,
        own_spec: _,
    } = exhibit;
    let steps = baseline
        .specs
        .get(spec)
        .and_then(|entry| entry.steps)
        .map(|steps| format!(" in {steps} steps"));
    let outcome = breaks.map_or("Holds".to_owned(), |property| {
        format!("Breaks `{property}`{}", steps.iter().join(""))
    });
    format!(
        "\n## {name}\n\n- **Rule.** {rule}\n- **Mistake.** {mistake} ([source]({source}))\n- **Harm.** {harm}\n\
         - **[Spec](../{spec}).** {outcome}, for {bounds}."
    )
}
