//! A trace in other forms. The explorer and the command line share all of them.

mod cards;
mod diagram;
mod itf;
mod mermaid;
mod page;
mod svg;

use raftcheck_spec::Spec;
use serde::Deserialize;
use serde_json::json;

pub use diagram::{Operation, operations};
pub use page::TracePage;

use crate::conform;
use crate::inspect::Inspection;
use crate::model::Protocol;
use crate::trace::Trace;

#[derive(
    Clone, Copy, Debug, Deserialize, strum::EnumMessage, strum::IntoStaticStr, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(rename_all = "kebab-case")]
pub enum Format {
    /// One page that steps through the run offline
    Html,
    /// The sequence diagram
    Svg,
    /// The sequence diagram, for Markdown
    Mermaid,
    /// The Informal Trace Format of TLA+ tools
    Itf,
    /// A spec whose script is this run
    Spec,
    /// What each server would have logged, for `raftcheck conform`
    Log,
}

impl Format {
    /// Whether `text` is an export in this format. An exported spec never counts, since it is made to
    /// be edited.
    pub fn is_export(self, text: &str) -> bool {
        match self {
            Self::Html => text.contains("import 'raftcheck/main.js';"),
            Self::Svg => {
                text.starts_with("<svg class=\"diagram\"")
                    && text.contains(&format!("<title>{}</title>", svg::TITLE))
            }
            Self::Mermaid => {
                text.starts_with("sequenceDiagram") && text.contains("participant a0 as ")
            }
            Self::Itf => serde_json::from_str::<serde_json::Value>(text)
                .is_ok_and(|itf| itf["#meta"]["source"] == "raftcheck"),
            Self::Spec => false,
            Self::Log => conform::is_exported_log(text),
        }
    }
}

pub fn export(protocol: &Protocol, trace: &Trace, format: Format) -> Result<String, String> {
    Ok(match format {
        Format::Html => html(protocol, trace),
        Format::Svg => svg::svg(&Inspection::of(protocol, trace)),
        Format::Mermaid => mermaid::mermaid(trace, &trace.roster()),
        Format::Itf => crate::files::json(&itf::itf(trace, &trace.roster())),
        Format::Spec => scenario(protocol, trace)?,
        Format::Log => trace
            .require_replayable()
            .map(|()| conform::log_of_trace(trace))?,
    })
}

/// The explorer's page. `boot` tells it what to show first.
pub fn shell(boot: &serde_json::Value) -> String {
    raftcheck_page::shell(boot, crate::files::FORMAT)
}

pub fn html(protocol: &Protocol, trace: &Trace) -> String {
    shell(&json!({ "page": TracePage::of(protocol, trace) }))
}

const CAUTION: &str = "# The goals and `reaches` are those of the whole spec. The runs that open with this script\n\
                       # may miss some, and a goal counts only from its end.\n";

/// A spec whose script takes the steps of `trace`, with all that the trace's spec expects.
fn scenario(protocol: &Protocol, trace: &Trace) -> Result<String, String> {
    trace.require_replayable()?;
    let model = protocol
        .build(trace.spec.clone())
        .map_err(|invalid| invalid.to_string())?;
    if let Some((_, how)) = trace.parts_from(&model.replay(&trace.moves())) {
        return Err(format!("this protocol does not take that run. {how}"));
    }
    let mut spec = Spec {
        script: model.script(&trace.moves()),
        ..trace.spec.clone()
    };
    // Once the bug is fixed, the run of a counterexample cannot be taken to its end.
    spec.expect.script_may_differ = trace.violation.is_some() && spec.expect.violates.is_none();
    if !model.is_within_bounds(&trace.moves()) {
        spec.bounds.candidates = None;
    }
    let text = toml::to_string_pretty(&spec).map_err(|error| error.to_string())?;
    let has_goals = spec.sought_goals().next().is_some() || !spec.expect.goals.is_empty();
    let asks_more = has_goals || !spec.expect.reaches.is_empty();
    Ok(format!("{}{text}", if asks_more { CAUTION } else { "" }))
}
