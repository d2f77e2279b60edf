//! From a spec to a model: of Raft, of a variant, or of the implementation behind an adapter.

use raftcheck_adapter::Adapted;
use raftcheck_cluster::Cluster;
use raftcheck_spec::{Adapter, Invalid, Spec};

use super::Model;
use crate::escape::inert;
use crate::identity::Identity;

/// Raft or a variant: what turns a spec into a model.
#[derive(Clone)]
pub struct Protocol {
    pub identity: Identity,
    pub adapters: Adapters,
    build: fn(Spec) -> Result<Cluster, Invalid>,
}

/// The commands that a spec may start.
#[derive(Clone)]
pub enum Adapters {
    Any,
    Only(Vec<Adapter>),
}

impl Protocol {
    /// The protocol of this `name` and these `sources`, whose cluster for a valid spec `build` makes.
    /// It allows no adapter.
    pub fn new<'s>(
        name: &str,
        sources: impl IntoIterator<Item = &'s str>,
        build: fn(Spec) -> Result<Cluster, Invalid>,
    ) -> Self {
        // By lines, so that a checkout with other line endings has the same digest.
        let lines: Vec<&str> = sources.into_iter().flat_map(str::lines).collect();
        let digest = format!(
            "{:016x}",
            xxhash_rust::xxh3::xxh3_64(lines.join("\n").as_bytes())
        );
        let identity = Identity {
            name: name.to_owned(),
            digest,
        };
        Self {
            identity,
            adapters: Adapters::Only(Vec::new()),
            build,
        }
    }

    pub fn build(&self, spec: Spec) -> Result<Model, Invalid> {
        spec.validate()?;
        match (&spec.adapter, &self.adapters) {
            (None, _) => Ok(Model::new(self.identity.clone(), (self.build)(spec)?)),
            (Some(adapter), Adapters::Only(allowed)) if !allowed.contains(adapter) => {
                Err(Invalid {
                    key: "adapter.command".to_owned(),
                    cause: format!(
                        "it would run `{}`. If you trust that, give the file on the command line with --allow-adapter",
                        inert(&adapter.command.join(" "))
                    ),
                })
            }
            _ => {
                let identity = Identity {
                    name: "adapter".to_owned(),
                    ..self.identity.clone()
                };
                let replica = Adapted::new(&spec, show_stderr)?;
                Ok(Model::new(identity, Cluster::new(spec, replica)))
            }
        }
    }
}

/// Shows a line of an adapter's stderr as text. It gets a prefix, since GitHub obeys `::` at the start of
/// a line.
fn show_stderr(line: &str) {
    let plain = anstream::adapter::strip_str(line)
        .to_string()
        .replace('\t', "    ");
    anstream::eprintln!("adapter: {}", inert(&plain));
}
