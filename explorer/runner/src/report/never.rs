//! What important thing never happened in a search, so that a thin `holds` says so itself.

use raftcheck_properties::{Coverage, Milestone};
use raftcheck_spec::{DiskMode, Spec, Terms};

/// A phrase for each milestone that matters to the spec's features and that no run reached. A milestone that
/// could only follow a missing one is left out.
pub fn never_happened(spec: &Spec, coverage: &Coverage) -> Vec<String> {
    use Milestone::*;
    let Spec {
        cluster,
        bounds,
        protocol,
        ..
    } = spec;
    let has = |milestone| coverage.milestones.contains(&milestone);
    let has_second_term = bounds.terms > Terms::UpTo(1);
    let has_followers = cluster.servers.0.len() > 1;
    let has_changes = !cluster.changes.is_empty();
    let checks = [
        (true, LeaderElected, "no leader was ever elected"),
        (
            has(LeaderElected) && !has_second_term,
            LeaderChange,
            "no second leader was ever elected",
        ),
        (has(LeaderElected), Commit, "nothing was ever committed"),
        (
            has(Commit) && has_second_term,
            LeaderChange,
            "no leader ever took over another's entry",
        ),
        (
            has(Commit) && has_followers,
            FollowerCommit,
            "no follower ever learned of a commit",
        ),
        (
            has(LeaderChange) && has_followers,
            EntryOverwritten,
            "no entry was ever overwritten",
        ),
        (
            has(LeaderChange),
            OldEntryCommitted,
            "no leader ever committed an entry of an earlier term",
        ),
        (has(LeaderElected), LeaderCrash, "no leader ever crashed"),
        (
            protocol.pre_vote && has_followers,
            PreVoteWon,
            "no pre-vote was ever won",
        ),
        (
            protocol.transfer && has_followers,
            HandOver,
            "no leader ever handed over",
        ),
        (
            has_changes,
            ChangeCompleted,
            "the changes of membership were never completed",
        ),
        (
            has(ChangeCompleted) && has_second_term,
            ChangeFinishedByLaterLeader,
            "no leader ever finished another's change",
        ),
        (
            protocol.snapshots && has_followers,
            SnapshotInstalled,
            "no snapshot was ever installed",
        ),
        (
            protocol.disk == DiskMode::Queued && has(Commit),
            UnflushedEntryLost,
            "no crash ever lost an unflushed entry",
        ),
        (
            bounds.writes > 0,
            WriteAnswered,
            "no write was ever answered",
        ),
        (bounds.reads > 0, ReadAnswered, "no read was ever answered"),
    ];
    let is_visible =
        |milestone: Milestone| spec.adapter.is_none() || !milestone.is_hidden_by_adapters();
    let missing = checks
        .into_iter()
        .filter(|&(matters, milestone, _)| matters && is_visible(milestone) && !has(milestone));
    missing.map(|(.., phrase)| phrase.to_owned()).collect()
}
