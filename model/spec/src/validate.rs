//! Refusing a spec that makes no sense or is past a limit.

use std::ops::RangeInclusive;

use itertools::Itertools;
use raftcheck_properties::{Property, ServerSet, Values};
use raftcheck_system::MAX_ACTORS;

use crate::{Appends, DiskMode, Membership, Plan, Reads, Spec, StaleRequests, TakeEffect, Terms};

const MAX_TERMS: u16 = 20;
const MAX_ENTRIES: u16 = 20;
const MAX_FEW: u16 = 9;
const MAX_NAME: usize = 16;

/// What is wrong with a spec, and under which key.
#[derive(Debug, PartialEq, Eq)]
pub struct Invalid {
    pub key: String,
    pub cause: String,
}

impl std::fmt::Display for Invalid {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.key, self.cause)
    }
}

pub(crate) fn require(
    holds: bool,
    key: &str,
    cause: impl FnOnce() -> String,
) -> Result<(), Invalid> {
    if holds {
        Ok(())
    } else {
        Err(Invalid {
            key: key.to_owned(),
            cause: cause(),
        })
    }
}

fn within(key: &str, value: Option<u8>, range: RangeInclusive<u16>) -> Result<(), Invalid> {
    require(
        value.is_none_or(|value| range.contains(&u16::from(value))),
        key,
        || format!("it must be from {} to {}", range.start(), range.end()),
    )
}

fn check_name(key: &str, name: &str) -> Result<(), Invalid> {
    let plain = name
        .chars()
        .all(|letter| letter.is_alphanumeric() || "-_.".contains(letter));
    require(
        plain && (1..=MAX_NAME).contains(&name.chars().count()),
        key,
        || {
            format!(
                "{name:?} is not a name: use 1 to {MAX_NAME} letters, digits, dots, dashes or underscores"
            )
        },
    )
}

impl Spec {
    pub fn validate(&self) -> Result<(), Invalid> {
        self.validate_names()?;
        self.validate_bounds()?;
        let plan = Plan::of(self)?;
        self.validate_cluster(&plan)?;
        self.validate_release()?;
        self.validate_upgrade()?;
        self.compile(None)?;
        self.validate_expectations()
    }

    /// What an upgrade can make invalid.
    pub(crate) fn validate_release(&self) -> Result<(), Invalid> {
        self.validate_bounds()?;
        Plan::of(self)?;
        self.validate_options()?;
        self.validate_adapter()?;
        self.validate_faults()?;
        self.validate_timing()
    }

    fn validate_names(&self) -> Result<(), Invalid> {
        let names = &self.cluster.servers.0;
        names
            .iter()
            .try_for_each(|name| check_name("cluster.servers", name))?;
        let repeated = names
            .iter()
            .duplicates_by(|name| name.to_lowercase())
            .next();
        require(repeated.is_none(), "cluster.servers", || {
            format!("two servers are named {}", repeated.iter().join(""))
        })?;
        let mut placed = ServerSet::EMPTY;
        for (zone, names) in &self.cluster.zones {
            check_name("cluster.zones", zone)?;
            let servers = self.cluster.resolve("cluster.zones", names)?;
            require((placed & servers).is_empty(), "cluster.zones", || {
                "a server cannot be in two zones".into()
            })?;
            placed = placed | servers;
        }
        require(
            self.cluster.zones.is_empty() || placed.len() == names.len(),
            "cluster.zones",
            || "every server must be in a zone".into(),
        )
    }

    fn validate_cluster(&self, plan: &Plan) -> Result<(), Invalid> {
        for (key, size) in [
            ("cluster.election-quorum", self.cluster.election_quorum),
            ("cluster.commit-quorum", self.cluster.commit_quorum),
        ] {
            within(key, size, 1..=plan.initial.voters.len() as u16)?;
            let is_fixed = self.cluster.changes.is_empty() && !self.has_operator();
            require(size.is_none() || is_fixed, key, || {
                "a fixed size fits only voters that never change".into()
            })?;
        }
        let has_survivors = self.failures.forced_shrink.is_none() || !plan.survivors.is_empty();
        require(has_survivors, "failures.forced-shrink.survivors", || {
            "it names no server".into()
        })?;
        let stages = plan.stages(Membership::SingleServer);
        let can_be_led = (stages.iter()).all(|config| !(config.voters - plan.witnesses).is_empty());
        require(can_be_led, "cluster.witnesses", || {
            "a witness never leads, so each configuration needs a voter that is none".into()
        })?;
        let actors = plan.roster(self).names.len();
        require(actors <= MAX_ACTORS, "bounds.clients", || {
            format!(
                "servers, clients, worker and service come to {actors}, and the limit is {MAX_ACTORS}"
            )
        })
    }

    fn validate_bounds(&self) -> Result<(), Invalid> {
        let bounds = &self.bounds;
        match (bounds.terms, self.crosses_terms()) {
            (Terms::UpTo(highest), _) => {
                require((1..=MAX_TERMS).contains(&highest), "bounds.terms", || {
                    format!("it must be from 1 to {MAX_TERMS}, or \"unbounded\"")
                })?
            }
            (Terms::Unbounded, Some((feature, remedy))) => require(false, "bounds.terms", || {
                format!(
                    "{feature} rules out unbounded terms: set bounds.terms to a number, or {remedy}"
                )
            })?,
            (Terms::Unbounded, None) => require(
                self.expect.goals.iter().all(|goal| goal.len() <= 1),
                "bounds.terms",
                || {
                    "a goal of several milestones rules out unbounded terms: set bounds.terms to a number".into()
                },
            )?,
        }
        within(
            "bounds.candidates",
            bounds.candidates,
            1..=self.cluster.servers.0.len() as u16,
        )?;
        let counts = [
            ("entries", bounds.entries, 0..=MAX_ENTRIES),
            ("values", bounds.values, 1..=MAX_FEW),
            ("fallback-terms", bounds.fallback_terms, 1..=MAX_TERMS),
            ("wipes", bounds.wipes, 0..=MAX_FEW),
            ("lost-tails", bounds.lost_tails, 0..=MAX_FEW),
            ("copies", bounds.copies, 1..=MAX_FEW),
            ("unflushed", bounds.unflushed, 1..=MAX_FEW),
            ("writes", bounds.writes, 0..=MAX_FEW),
            ("reads", bounds.reads, 0..=MAX_FEW),
            ("clients", bounds.clients, 1..=MAX_FEW),
            ("keys", bounds.keys, 1..=Values::KEYS as u16),
            ("leases", bounds.leases, 1..=MAX_FEW),
            ("worker-crashes", bounds.worker_crashes, 0..=MAX_FEW),
        ];
        counts.into_iter().try_for_each(|(key, value, range)| {
            within(&format!("bounds.{key}"), Some(value), range)
        })
    }

    /// Settings under which something that the spec asks for could never happen.
    fn validate_options(&self) -> Result<(), Invalid> {
        let Self {
            cluster,
            bounds,
            protocol,
            clients,
            failures,
            ..
        } = self;
        within(
            "protocol.max-in-flight",
            Some(protocol.max_in_flight),
            1..=MAX_FEW,
        )?;
        within(
            "protocol.snapshot-chunks",
            Some(protocol.snapshot_chunks),
            1..=MAX_FEW,
        )?;
        let is_instant = protocol.disk == DiskMode::Instant;
        let has_lease = protocol.reads == Reads::Lease;
        let by_one = !cluster.changes.is_empty() && protocol.membership == Membership::SingleServer;
        let needs_entry =
            bounds.writes > 0 || by_one || bounds.reads > 0 && protocol.reads != Reads::Stale;
        let nonsense = [
            (
                has_lease && protocol.clocks.is_none(),
                "protocol.reads",
                "leases rest on an assumption, which the spec must state: set protocol.clocks = \"bounded-drift\"",
            ),
            (
                !has_lease && protocol.clocks.is_some(),
                "protocol.clocks",
                "only protocol.reads = \"lease\" uses clocks",
            ),
            (
                protocol.take_effect == TakeEffect::OnApply && !bounds.tell_commit,
                "protocol.take-effect",
                "followers must learn what is committed: set bounds.tell-commit = true",
            ),
            (
                protocol.pipelining && protocol.appends == Appends::WholeLog,
                "protocol.appends",
                "a pipeline sends each entry once: set it to \"one\" or \"any\", or set protocol.pipelining = false",
            ),
            (
                protocol.snapshot_chunks > 1 && !protocol.snapshots,
                "protocol.snapshot-chunks",
                "there is no snapshot to send: set protocol.snapshots = true",
            ),
            (
                failures.stalled_disk.is_some() && is_instant,
                "failures.stalled-disk",
                "only writes that wait can stall: set protocol.disk = \"queued\"",
            ),
            (
                failures.torn_writes && (is_instant || !failures.crashes),
                "failures.torn-writes",
                "it takes a crash to tear a write that waits: set protocol.disk = \"queued\" and failures.crashes = true",
            ),
            (
                bounds.lost_tails > 0 && bounds.entries == 0 && cluster.changes.is_empty(),
                "bounds.lost-tails",
                "there is no entry to lose: set bounds.entries to 1 or more",
            ),
            (
                needs_entry && bounds.entries == 0,
                "bounds.entries",
                "writes, reads and single-server changes need a committed entry: set it to 1 or more",
            ),
            (
                self.has_clients() && bounds.values > 1,
                "bounds.values",
                "with clients, it is they who choose the values",
            ),
            (
                clients.commands.is_empty(),
                "clients.commands",
                "it lists no kind of write",
            ),
            (
                bounds.walks == Some(0),
                "bounds.walks",
                "it must be 1 or more",
            ),
        ];
        nonsense
            .into_iter()
            .try_for_each(|(is_so, key, cause)| require(!is_so, key, || cause.into()))
    }

    /// A fault that could never show would make its spec seem to hold.
    fn validate_faults(&self) -> Result<(), Invalid> {
        for fault in &self.protocol.faults {
            if let Some(setting) = fault.missing_feature(self) {
                return require(false, "protocol.faults", || {
                    format!("the fault {fault} needs {setting}")
                });
            }
        }
        Ok(())
    }

    /// Settings under which a property that rests on timing would answer another question.
    fn validate_timing(&self) -> Result<(), Invalid> {
        let checked = self.checked_properties();
        let protocol = &self.protocol;
        let ignores = protocol.stale_requests == StaleRequests::Ignore;
        let reject = "needs rejections to arrive: set protocol.stale-requests = \"reject\"";
        let conflicts = [
            (
                Property::Progress,
                self.has_operator(),
                "has no meaning once an operator has made two clusters",
            ),
            (Property::LeaderStability, ignores, reject),
            (
                Property::SplitVotesEnd,
                !self.cluster.changes.is_empty() || self.has_operator(),
                "needs voters that never change",
            ),
            (
                Property::SplitVotesEnd,
                self.has_partition(),
                "needs every voter to take part: remove the partition",
            ),
        ];
        let key = if self.expect.violates.is_some() {
            "expect.violates"
        } else {
            "properties"
        };
        conflicts
            .into_iter()
            .try_for_each(|(property, is_so, cause)| {
                require(!is_so || !checked.contains(&property), key, || {
                    format!("{property} {cause}")
                })
            })
    }

    /// Each checked property that `is_due` must have something to judge.
    pub(crate) fn require_subjects(
        &self,
        is_due: impl Fn(&Property) -> bool,
    ) -> Result<(), Invalid> {
        for property in self.checked_properties().into_iter().filter(is_due) {
            if let Some(setting) = self.missing_for(property) {
                let key = if self.expect.violates.is_some() {
                    "expect.violates"
                } else {
                    "properties"
                };
                return require(false, key, || {
                    format!("{property} has nothing to judge without {setting}")
                });
            }
        }
        Ok(())
    }

    fn validate_expectations(&self) -> Result<(), Invalid> {
        let expect = &self.expect;
        if let Some(listed) = &self.properties {
            require(!listed.is_empty(), "properties", || {
                "it lists nothing to check: leave it out to check all".into()
            })?;
            if let Some(expected) = expect.violates {
                require(listed.contains(&expected), "expect.violates", || {
                    format!("{expected} is not among `properties`")
                })?;
            }
        }
        // A variant may still bring expressions of its own.
        self.require_subjects(|property| {
            !matches!(property, Property::Invariants | Property::Transitions)
        })?;
        require(
            expect
                .goals
                .iter()
                .all(|goal| (1..=MAX_FEW.into()).contains(&goal.len())),
            "expect.goals",
            || format!("a goal has 1 to {MAX_FEW} milestones"),
        )?;
        require(
            expect.reaches.is_disjoint(&expect.avoids),
            "expect.avoids",
            || "a milestone cannot be both required and forbidden".into(),
        )?;
        let has_milestones = !expect.reaches.is_empty() || !expect.avoids.is_empty();
        require(
            expect.violates.is_none() || !has_milestones,
            "expect.violates",
            || {
                "a search ends at its violation, so it cannot also say which milestones are reached"
                    .into()
            },
        )
    }
}
