//! A spec's bounds in words, so that no verdict is read as saying more than it does.

use raftcheck_properties::and_list;

use super::{Appends, BackOff, Spec, StaleRequests, Terms};

fn counted(count: impl Into<usize>, one: &str, many: &str) -> String {
    let count = count.into();
    format!("{count} {}", if count == 1 { one } else { many })
}

impl Spec {
    /// "3 servers, any number of terms, up to 2 entries in a log, …".
    pub fn in_words(&self) -> String {
        let Self { cluster, bounds, protocol, failures, .. } = self;
        let faults = &protocol.faults;
        let phrases = [
            Some(counted(cluster.servers.0.len(), "server", "servers")),
            cluster
                .election_quorum
                .map(|size| format!("elections by {}", counted(size, "vote", "votes"))),
            cluster
                .commit_quorum
                .map(|size| format!("commits by {}", counted(size, "copy", "copies"))),
            Some(match bounds.terms {
                Terms::UpTo(highest) => format!("up to {}", counted(highest, "term", "terms")),
                Terms::Unbounded => "any number of terms".to_owned(),
            }),
            bounds
                .candidates
                .map(|most| format!("at most {} a term", counted(most, "candidate", "candidates"))),
            Some(match bounds.entries {
                0 => "no entries".to_owned(),
                most => format!("up to {} in a log", counted(most, "entry", "entries")),
            }),
            (bounds.values > 1).then(|| format!("{} distinct values", bounds.values)),
            Some(String::from(match protocol.appends {
                Appends::One => "at most one entry an append",
                Appends::Any => "appends of any length",
                Appends::WholeLog => "only whole-log appends",
            })),
            (protocol.back_off == BackOff::Hint).then(|| "back-off by hint".to_owned()),
            (protocol.stale_requests == StaleRequests::Reject)
                .then(|| "stale requests rejected".to_owned()),
            (!bounds.tell_commit).then(|| "followers never told the commit index".to_owned()),
            Some(if failures.crashes { "any number of crashes" } else { "no crashes" }.to_owned()),
            (!faults.is_empty()).then(|| {
                format!(
                    "the {} {}",
                    if faults.len() == 1 { "fault" } else { "faults" },
                    and_list(faults)
                )
            }),
        ];
        and_list(phrases.into_iter().flatten())
    }
}
