//! From a spec to a model: of Raft, of a variant, or of the implementation behind an adapter.

use raftcheck_adapter::{Adapted, Linked};
use raftcheck_cluster::Cluster;
use raftcheck_spec::{Adapter, Invalid, Questions, Spec};

use super::Model;
use crate::escape::inert;
use crate::identity::Identity;

/// Raft or a variant: what turns a spec into a model.
#[derive(Clone)]
pub struct Protocol {
    pub identity: Identity,
    pub adapters: Adapters,
    /// What it asks of every spec, besides Raft's properties.
    pub questions: Questions,
    /// Makes a copy of the adapter that is linked into this program, if it has one.
    pub link: Option<fn() -> Linked>,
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
            questions: Questions::default(),
            link: None,
            build,
        }
    }

    pub fn build(&self, mut spec: Spec) -> Result<Model, Invalid> {
        let mut identity = self.identity.clone();
        match spec.adapter {
            Some(_) => identity.name = "adapter".to_owned(),
            None => spec.adopt(&identity.name, &self.questions),
        }
        spec.validate()?;
        spec.validate_questions()?;
        (spec.adapters().iter()).try_for_each(|adapter| self.require_allowed(adapter))?;
        let upgraded = spec.upgraded()?;
        let mut cluster = self.cluster(spec, upgraded.is_some())?;
        if let Some(upgraded) = upgraded {
            let new = self
                .cluster(upgraded, true)
                .map_err(Invalid::in_new_release)?;
            cluster = cluster.upgrading_to(new);
        }
        Ok(Model::new(identity, cluster))
    }

    /// The cluster of one release.
    fn cluster(&self, spec: Spec, is_upgraded: bool) -> Result<Cluster, Invalid> {
        if spec.adapter.is_none() {
            return (self.build)(spec);
        }
        let replica = Adapted::new(&spec, is_upgraded, self.link, show_stderr)?;
        Cluster::of(spec, replica)
    }

    fn require_allowed(&self, adapter: &Adapter) -> Result<(), Invalid> {
        match &self.adapters {
            Adapters::Only(allowed) if !allowed.contains(adapter) && !adapter.is_in_process() => {
                Err(Invalid {
                    key: "adapter.command".to_owned(),
                    cause: format!(
                        "it would run `{}`. If you trust that, give the file on the command line with --allow-adapter",
                        inert(&adapter.command.join(" "))
                    ),
                })
            }
            _ => Ok(()),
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
