//! Each fault with the built-in spec that shows it, for the list, the gallery and the page in docs/.

use raftcheck_properties::Property;
use raftcheck_spec::Fault;
use serde::Serialize;
use strum::{EnumMessage, EnumProperty, VariantArray};

use crate::input::{self, BuiltInSpecs, Overrides};

#[derive(Serialize)]
pub struct Exhibit {
    pub name: Fault,
    /// `None` if the fault is harmless.
    pub breaks: Option<Property>,
    pub spec: String,
    pub rule: &'static str,
    pub mistake: &'static str,
    pub harm: &'static str,
    pub source: &'static str,
    pub bounds: String,
    /// That spec, without its faults.
    #[serde(skip)]
    pub own_spec: raftcheck_spec::Spec,
}

pub fn exhibits(built_in: BuiltInSpecs) -> Vec<Exhibit> {
    let sources = built_in.in_folder("faults");
    let exhibit = |&name: &Fault| {
        let source = sources
            .iter()
            .find(|source| source.name.ends_with(&format!("/{name}.toml")))
            .expect("each fault has a spec");
        let mut spec =
            input::load(source, &Overrides::default()).expect("a built-in spec is valid");
        spec.protocol.faults.clear();
        let note = |key| name.get_str(key).expect("each fault has every note");
        Exhibit {
            name,
            breaks: spec.expect.violates,
            spec: source.name.clone(),
            rule: note("rule"),
            mistake: name.get_documentation().unwrap_or_default(),
            harm: note("harm"),
            source: note("source"),
            bounds: spec.in_words(),
            own_spec: spec,
        }
    };
    Fault::VARIANTS.iter().map(exhibit).collect()
}
