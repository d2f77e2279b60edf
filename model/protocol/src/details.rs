//! What the explorer shows of a server beyond its view: a leader's records, and the disk.

use raftcheck_cluster::{Detail, Signal};
use raftcheck_properties::Roster;

use crate::observe::ledger;
use crate::{Flow, Raft, Server};

impl Raft {
    pub(crate) fn details_of(&self, server: &Server, roster: &Roster) -> Vec<Detail> {
        let followers = server.leader_state().map(|leader| &leader.followers);
        let next = followers.into_iter().flatten();
        let next = next.map(|(&id, known)| {
            let flow = match known.flow {
                _ if !self.options.pipelining => String::new(),
                Flow::Probe => " (probing)".to_owned(),
                Flow::Paused => " (probing, paused)".to_owned(),
                Flow::Replicate { in_flight } => format!(" ({} in flight)", in_flight.count_ones()),
                Flow::Snapshot => " (sent a snapshot)".to_owned(),
            };
            format!("{} {}{flow}", roster.name(id), known.next)
        });
        let disk = self.disk_after_crash(server);
        let vote = disk.voted_for.map_or("none", |chosen| roster.name(chosen));
        let held = server.writes.iter().flat_map(|writes| writes.held());
        let held = held.map(|(to, message)| {
            format!("{} to {}", roster.label(&message.cause()), roster.name(*to))
        });
        let heard = server.heard_leader.then(|| "yes".to_owned());
        vec![
            ("next index", next.collect::<Vec<_>>().join(", ")),
            ("term on disk", disk.term.to_string()),
            ("vote on disk", vote.to_owned()),
            ("log on disk", roster.log(&ledger(&disk.log))),
            ("held until flushed", held.collect::<Vec<_>>().join(", ")),
            ("heard from a leader", heard.unwrap_or_default()),
        ]
    }
}
