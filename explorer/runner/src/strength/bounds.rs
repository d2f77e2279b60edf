//! The settings that make a search larger, each as a number that can be raised.

use raftcheck_spec::{Appends, Spec, Terms};

/// No limit.
pub const ANY: u16 = u16::MAX;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, strum::VariantArray)]
pub enum Bound {
    // The costliest come first, since they are the first to be taken back.
    Servers,
    Entries,
    Writes,
    Reads,
    Clients,
    Values,
    Unflushed,
    Leases,
    Terms,
    Candidates,
    TellCommit,
    ShortAppends,
}

impl Bound {
    pub fn of(self, spec: &Spec) -> u16 {
        let bounds = &spec.bounds;
        match self {
            Self::Servers => spec.cluster.servers.0.len() as u16,
            Self::Entries => bounds.entries.into(),
            Self::Writes => bounds.writes.into(),
            Self::Reads => bounds.reads.into(),
            Self::Clients => bounds.clients.into(),
            Self::Values => bounds.values.into(),
            Self::Unflushed => bounds.unflushed.into(),
            Self::Leases => bounds.leases.into(),
            Self::Terms => match bounds.terms {
                Terms::UpTo(highest) => highest,
                Terms::Unbounded => ANY,
            },
            Self::Candidates => bounds.candidates.map_or(ANY, u16::from),
            Self::TellCommit => bounds.tell_commit.into(),
            Self::ShortAppends => (spec.protocol.appends != Appends::WholeLog).into(),
        }
    }

    /// Whether raising it leaves the spec about the same features.
    pub fn suits(self, spec: &Spec) -> bool {
        match self {
            Self::Servers => spec.cluster.voters.is_none() && spec.cluster.zones.is_empty(),
            Self::Writes | Self::Clients => spec.has_clients(),
            Self::Reads => spec.bounds.reads > 0,
            Self::Values => !spec.has_clients(),
            Self::Unflushed => spec.protocol.disk == raftcheck_spec::DiskMode::Queued,
            Self::Leases => spec.protocol.clocks.is_some(),
            _ => true,
        }
    }

    /// Raises it `to` a number above the spec's, and gives the setting as a spec would have it.
    pub fn raise(self, spec: &mut Spec, to: u16) -> String {
        let bounds = &mut spec.bounds;
        let (key, count) = match self {
            Self::Entries => ("entries", &mut bounds.entries),
            Self::Writes => ("writes", &mut bounds.writes),
            Self::Reads => ("reads", &mut bounds.reads),
            Self::Clients => ("clients", &mut bounds.clients),
            Self::Values => ("values", &mut bounds.values),
            Self::Unflushed => ("unflushed", &mut bounds.unflushed),
            Self::Leases => ("leases", &mut bounds.leases),
            Self::Servers => {
                let names = &mut spec.cluster.servers.0;
                let is_free =
                    |name: &String| !names.iter().any(|taken| taken.eq_ignore_ascii_case(name));
                let more: Vec<_> = ('A'..='Z')
                    .map(String::from)
                    .filter(is_free)
                    .take(usize::from(to) - names.len())
                    .collect();
                names.extend(more);
                return format!("cluster.servers = {to}");
            }
            Self::Terms if to == ANY => {
                bounds.terms = Terms::Unbounded;
                return "bounds.terms = \"unbounded\"".to_owned();
            }
            Self::Terms => {
                bounds.terms = Terms::UpTo(to);
                return format!("bounds.terms = {to}");
            }
            Self::Candidates => {
                bounds.candidates = None;
                return "no bounds.candidates".to_owned();
            }
            Self::TellCommit => {
                bounds.tell_commit = true;
                return "bounds.tell-commit = true".to_owned();
            }
            Self::ShortAppends => {
                spec.protocol.appends = Appends::One;
                return "protocol.appends = \"one\"".to_owned();
            }
        };
        *count = to as u8;
        format!("bounds.{key} = {to}")
    }
}
