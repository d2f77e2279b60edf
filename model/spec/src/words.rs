//! A spec's bounds in words, so that no verdict is read as saying more than it does.

use itertools::Itertools;
use raftcheck_properties::and_list;

use crate::*;

fn counted(count: impl Into<usize>, one: &str, many: &str) -> String {
    let count = count.into();
    format!("{count} {}", if count == 1 { one } else { many })
}

/// The phrases whose conditions hold.
fn chosen<const N: usize>(phrases: [(bool, &str); N]) -> Vec<String> {
    phrases
        .into_iter()
        .filter(|(holds, _)| *holds)
        .map(|(_, phrase)| phrase.to_owned())
        .collect()
}

impl Spec {
    /// "3 servers, any number of terms, up to 2 entries in a log, …". The spec must be valid.
    pub fn in_words(&self) -> String {
        let plan = Plan::of(self).expect("a valid spec");
        and_list(
            [
                self.cluster_words(&plan),
                self.bound_words(),
                self.protocol_words(),
                self.client_words(&plan),
                self.failure_words(&plan),
                self.release_words(),
            ]
            .concat(),
        )
    }

    fn release_words(&self) -> Vec<String> {
        let parameters = (!self.variant.is_empty()).then(|| {
            format!(
                "the variant's parameters ({})",
                upgrade::settings(&self.variant)
            )
        });
        parameters
            .into_iter()
            .chain(self.upgrade.as_ref().map(Upgrade::in_words))
            .collect()
    }

    fn cluster_words(&self, plan: &Plan) -> Vec<String> {
        let cluster = &self.cluster;
        let roster = plan.roster(self);
        let procedure = if self.protocol.membership == Membership::Joint {
            "by joint consensus"
        } else {
            "one server at a time"
        };
        let ends = plan
            .stages(Membership::SingleServer)
            .iter()
            .map(|config| roster.config(config))
            .collect_vec();
        let members = match cluster.change_order {
            _ if cluster.changes.is_empty() && plan.initial.voters.len() == plan.servers => {
                String::new()
            }
            _ if cluster.changes.is_empty() => format!(" ({})", ends[0]),
            ChangeOrder::Listed => format!(" ({}, {procedure})", ends.join(" → ")),
            ChangeOrder::Any => format!(
                " ({}, then {} in any order, {procedure})",
                ends[0],
                counted(cluster.changes.len(), "change", "changes")
            ),
        };
        let phrases = [
            (!self.script.is_empty()).then(|| {
                format!(
                    "runs that open with the script's {}",
                    counted(self.script.len(), "line", "lines")
                )
            }),
            Some(counted(plan.servers, "server", "servers") + &members),
            (!plan.witnesses.is_empty()).then(|| {
                let noun = if plan.witnesses.len() == 1 {
                    "witness"
                } else {
                    "witnesses"
                };
                format!("the {noun} {}", roster.set(plan.witnesses))
            }),
            cluster
                .election_quorum
                .map(|size| format!("elections by {}", counted(size, "vote", "votes"))),
            cluster
                .commit_quorum
                .map(|size| format!("commits by {}", counted(size, "copy", "copies"))),
        ];
        phrases.into_iter().flatten().collect()
    }

    fn bound_words(&self) -> Vec<String> {
        let bounds = &self.bounds;
        let on_top = if self.cluster.changes.is_empty() {
            ""
        } else {
            " besides configurations"
        };
        let phrases = [
            Some(match bounds.terms {
                Terms::UpTo(highest) => format!("up to {}", counted(highest, "term", "terms")),
                Terms::Unbounded => "any number of terms".to_owned(),
            }),
            bounds.candidates.map(|most| {
                format!(
                    "at most {} a term",
                    counted(most, "candidate", "candidates")
                )
            }),
            Some(match bounds.entries {
                0 => format!("no entries{on_top}"),
                most => format!(
                    "up to {} in a log{on_top}",
                    counted(most, "entry", "entries")
                ),
            }),
            (bounds.values > 1).then(|| format!("{} distinct values", bounds.values)),
        ];
        phrases.into_iter().flatten().collect()
    }

    fn protocol_words(&self) -> Vec<String> {
        let protocol = &self.protocol;
        if let Some(adapter) = &self.adapter {
            let options = serde_json::Value::from(adapter.options.clone());
            return chosen([
                (
                    true,
                    &format!("the implementation behind `{}`", adapter.command.join(" ")),
                ),
                (
                    !adapter.options.is_empty(),
                    &format!("its options {options}"),
                ),
                (protocol.snapshots, "snapshots"),
                (protocol.transfer, "leadership transfer"),
            ]);
        }
        let has_changes = !self.cluster.changes.is_empty();
        let is_joint = has_changes && protocol.membership == Membership::Joint;
        let is_on_apply = protocol.take_effect == TakeEffect::OnApply;
        let is_queued = protocol.disk == DiskMode::Queued;
        chosen([
            (
                protocol.appends == Appends::One,
                "at most one entry an append",
            ),
            (
                protocol.appends == Appends::Any && !protocol.pipelining,
                "appends of any length",
            ),
            (
                protocol.appends == Appends::Any && protocol.pipelining,
                "appends of all the entries that wait",
            ),
            (
                protocol.pipelining,
                &format!(
                    "a pipeline of up to {}",
                    counted(protocol.max_in_flight, "append", "appends")
                ),
            ),
            (
                protocol.appends == Appends::WholeLog,
                "only whole-log appends",
            ),
            (protocol.back_off == BackOff::Hint, "back-off by hint"),
            (
                protocol.stale_requests == StaleRequests::Reject,
                "stale requests rejected",
            ),
            (
                !self.bounds.tell_commit,
                "followers never told the commit index",
            ),
            (protocol.pre_vote, "pre-vote"),
            (protocol.sticky_leader, "leader stickiness"),
            (protocol.check_quorum, "check-quorum"),
            (protocol.transfer, "leadership transfer"),
            (
                is_joint && protocol.early_finish,
                "joint stages ended by any leader that knows them committed",
            ),
            (
                is_joint && !protocol.early_finish,
                "joint stages ended only after a commit in the leader's own term",
            ),
            (is_on_apply, "configurations in force once applied"),
            (
                has_changes && is_on_apply && protocol.save_commit == SaveCommit::Late,
                "a commit index that is saved late",
            ),
            (
                has_changes && protocol.removed_leader == RemovedLeader::Stays,
                "a removed leader that stays in office",
            ),
            (
                protocol.snapshots && protocol.snapshot_chunks == 1,
                "snapshots",
            ),
            (
                protocol.snapshot_chunks > 1,
                &format!("snapshots in {} chunks", protocol.snapshot_chunks),
            ),
            (
                is_queued && protocol.leader_sends == LeaderSends::OnceWritten,
                "entries sent once the leader has written them",
            ),
            (
                is_queued,
                &format!(
                    "up to {}",
                    counted(self.bounds.unflushed, "unflushed write", "unflushed writes")
                ),
            ),
            (protocol.apply == Apply::Lagging, "lagging apply"),
        ])
    }

    fn client_words(&self, plan: &Plan) -> Vec<String> {
        let Self {
            bounds,
            clients,
            protocol,
            effects,
            ..
        } = self;
        let writes = bounds.writes > 0;
        let reads = bounds.reads > 0;
        let is_indexed = reads && matches!(protocol.reads, Reads::ReadIndex | Reads::Follower);
        let has_lone_voter =
            (plan.stages(Membership::SingleServer).iter()).any(|config| config.voters.len() == 1);
        let clocks = match protocol.faults.contains(&Fault::LeaseWithoutClockBound) {
            true => "clocks that drift freely",
            false if self.adapter.is_some() => {
                "clocks of which none is ever more than one tick ahead of another"
            }
            false => {
                "clocks assumed to drift so little that a lease runs out before any promise behind it"
            }
        };
        chosen([
            (
                self.has_clients(),
                &counted(bounds.clients, "client", "clients"),
            ),
            (
                writes,
                &format!(
                    "up to {} ({})",
                    counted(bounds.writes, "write", "writes"),
                    clients.commands.iter().join(" or ")
                ),
            ),
            (
                reads,
                &format!(
                    "up to {} ({})",
                    counted(bounds.reads, "read", "reads"),
                    protocol.reads
                ),
            ),
            (
                is_indexed && protocol.batch_reads,
                "reads confirmed in batches",
            ),
            (
                is_indexed && has_lone_voter && protocol.lone_voter_reads != LoneVoterReads::Usual,
                &format!(
                    "reads under a lone voter served {}",
                    protocol.lone_voter_reads
                )
                .replace("at-once", "at once"),
            ),
            (
                self.has_clients() && protocol.forward,
                "requests forwarded by followers",
            ),
            (self.has_clients(), &counted(bounds.keys, "key", "keys")),
            (
                self.has_clients() && !clients.give_up,
                "clients that never give up",
            ),
            (writes && clients.reuse_ids, "request ids reused"),
            (writes && clients.expiry, "records that expire"),
            (
                self.takes_leases() && self.adapter.is_none(),
                &format!("up to {} a term", counted(bounds.leases, "lease", "leases")),
            ),
            (self.takes_leases(), clocks),
            (
                self.has_effects() && effects.service == ServiceKind::Idempotent,
                "an idempotent service",
            ),
            (
                self.has_effects() && effects.service == ServiceKind::Plain,
                "a service that is not idempotent",
            ),
            (
                self.has_effects() && effects.service == ServiceKind::Mixed,
                "a service that is idempotent for every other request",
            ),
            (
                self.has_effects() && effects.on_doubt == OnDoubt::Retry,
                "a worker that calls again when in doubt",
            ),
            (
                self.has_effects() && self.failures.crashes,
                &format!(
                    "up to {}",
                    counted(bounds.worker_crashes, "worker crash", "worker crashes")
                ),
            ),
        ])
    }

    fn failure_words(&self, plan: &Plan) -> Vec<String> {
        let shrink = self.failures.forced_shrink.as_ref();
        let faults = &self.protocol.faults;
        let groups = self
            .failures
            .partition
            .iter()
            .map(|names| self.cluster.resolve("", names).expect("a valid spec"));
        chosen([
            (
                !self.failures.partition.is_empty(),
                &format!(
                    "a lasting partition into {}",
                    groups.map(|group| plan.roster(self).set(group)).join(" | ")
                ),
            ),
            (
                self.failures.lost_zone.is_some(),
                &format!("the zone {} lost", self.failures.lost_zone.iter().join("")),
            ),
            (
                self.failures.network != Network::Any,
                &format!(
                    "{} with up to {} of a message on the way",
                    match self.failures.network {
                        Network::Ordered => "ordered connections",
                        _ => "a network that repeats nothing",
                    },
                    counted(self.bounds.copies, "copy", "copies")
                ),
            ),
            (
                !plan.stalled.is_empty(),
                &format!(
                    "the disk of {} stalled",
                    plan.roster(self).set(plan.stalled)
                ),
            ),
            (
                !plan.stalled.is_empty() && self.protocol.step_down_when_stalled,
                "a leader that steps down when stalled",
            ),
            (self.failures.torn_writes, "torn writes"),
            (
                self.bounds.lost_tails > 0,
                &format!(
                    "up to {} {} repair",
                    counted(self.bounds.lost_tails, "lost tail", "lost tails"),
                    if self.protocol.repair {
                        "with"
                    } else {
                        "without"
                    }
                ),
            ),
            (self.failures.crashes, "any number of crashes"),
            (!self.failures.crashes, "no crashes"),
            (
                self.bounds.wipes > 0,
                &format!(
                    "up to {}",
                    counted(self.bounds.wipes, "lost disk", "lost disks")
                ),
            ),
            (
                shrink.is_some(),
                &format!(
                    "a forced shrink to {}",
                    plan.roster(self).set(plan.survivors)
                ),
            ),
            (
                shrink.is_some_and(|shrink| shrink.stop_others),
                "the other servers assumed stopped from then on",
            ),
            (
                shrink.is_some_and(|shrink| shrink.new_cluster_id),
                "a new cluster id",
            ),
            (
                !faults.is_empty(),
                &format!(
                    "the {} {}",
                    if faults.len() == 1 { "fault" } else { "faults" },
                    and_list(faults)
                ),
            ),
        ])
    }
}
