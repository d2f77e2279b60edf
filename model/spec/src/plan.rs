//! A spec's cluster with its names resolved: who the actors are, and each configuration to come.

use std::hash::Hash;

use itertools::Itertools;
use raftcheck_properties::{self as properties, Config, ServerSet, Shrink};
use raftcheck_system::ServerId;

use crate::validate::{Invalid, require};
use crate::{ChangeOrder, Fault, Membership, MembershipChange, Spec, TakeEffect};

const MAX_CHANGES: usize = 6;

/// The servers come first among the actors, then the clients, then the worker and the service.
#[derive(Clone, Debug)]
pub struct Plan {
    pub servers: usize,
    pub clients: usize,
    pub initial: Config,
    /// The servers that an operator may force into a new cluster.
    pub survivors: ServerSet,
    pub witnesses: ServerSet,
    /// The server whose disk stalls, if any does.
    pub stalled: ServerSet,
    reach: Option<Vec<ServerSet>>,
    edits: Vec<Edit>,
    any_order: bool,
    /// Each configuration that a change ends in, with how many entries lead to it.
    ends: Vec<(Config, usize)>,
}

/// One of the spec's changes.
#[derive(Clone, Copy, Debug)]
struct Edit {
    voters: Option<ServerSet>,
    learners: Option<ServerSet>,
    add: ServerSet,
    remove: ServerSet,
    wiped: ServerSet,
}

impl Plan {
    pub fn of(spec: &Spec) -> Result<Self, Invalid> {
        let cluster = &spec.cluster;
        let servers = cluster.servers.0.len();
        let learners = cluster.resolve("cluster.learners", &cluster.learners)?;
        let voters = match &cluster.voters {
            Some(names) => cluster.resolve("cluster.voters", names)?,
            None => ServerId::all(servers).collect::<ServerSet>() - learners,
        };
        let initial = Config {
            learners,
            ..Config::of(voters)
        };
        check_config(
            if cluster.voters.is_some() {
                "cluster.voters"
            } else {
                "cluster.learners"
            },
            &initial,
        )?;
        require(
            cluster.changes.len() <= MAX_CHANGES,
            "cluster.changes",
            || format!("there may be at most {MAX_CHANGES}"),
        )?;
        let survivors = spec
            .failures
            .forced_shrink
            .as_ref()
            .map_or(&[][..], |shrink| &shrink.survivors);
        let mut plan = Self {
            servers,
            clients: if spec.has_clients() {
                spec.bounds.clients.into()
            } else {
                0
            },
            initial,
            survivors: cluster.resolve("failures.forced-shrink.survivors", survivors)?,
            witnesses: cluster.resolve("cluster.witnesses", &cluster.witnesses)?,
            stalled: cluster.resolve(
                "failures.stalled-disk",
                spec.failures.stalled_disk.as_slice(),
            )?,
            reach: spec.reach()?,
            edits: cluster
                .changes
                .iter()
                .enumerate()
                .map(|(place, change)| Edit::of(spec, place, change))
                .try_collect()?,
            any_order: cluster.change_order == ChangeOrder::Any,
            ends: vec![(initial, 0)],
        };
        plan.follow_changes(spec)?;
        // These two faults are an operator's, who forces a configuration unasked.
        let faults = &spec.protocol.faults;
        if faults.contains(&Fault::UncommittedConfigForced) && !plan.edits.is_empty() {
            plan.survivors = plan.target(&initial, 0).voters;
        }
        if faults.contains(&Fault::ForcedQuorumShrink) {
            plan.survivors = ServerSet::of(ServerId(0));
        }
        Ok(plan)
    }

    /// Finds every configuration that the changes lead to, and checks each step on the way.
    fn follow_changes(&mut self, spec: &Spec) -> Result<(), Invalid> {
        let mut next = 0;
        while let Some(&(current, entries)) = self.ends.get(next) {
            for (change, target) in self.next_changes(&current).collect_vec() {
                self.edits[usize::from(change)].check(spec, change, &current, &target)?;
                let is_joint = spec.protocol.membership == Membership::Joint
                    && target.voters != current.voters;
                let end = (target, entries + 1 + usize::from(is_joint));
                if !self.ends.contains(&end) {
                    self.ends.push(end);
                }
            }
            next += 1;
        }
        Ok(())
    }

    pub fn worker(&self) -> ServerId {
        ServerId::at(self.servers + self.clients)
    }

    pub fn service(&self) -> ServerId {
        ServerId::at(self.servers + self.clients + 1)
    }

    /// The changes that may begin from `current`, each with where it ends.
    pub fn next_changes(&self, current: &Config) -> impl Iterator<Item = (u8, Config)> {
        let waiting =
            (0..self.edits.len() as u8).filter(|change| current.changes >> change & 1 == 0);
        waiting
            .take(if self.any_order { usize::MAX } else { 1 })
            .map(|change| (change, self.target(current, change)))
    }

    pub fn target(&self, current: &Config, change: u8) -> Config {
        let edit = &self.edits[usize::from(change)];
        let voters = (edit.voters.unwrap_or(current.voters) | edit.add) - edit.remove;
        let learners = edit
            .learners
            .unwrap_or(current.learners - voters - edit.remove);
        let mut generations = current.generations;
        edit.wiped
            .iter()
            .for_each(|server| generations.0[server.index()] += 1);
        Config {
            voters,
            incoming: ServerSet::EMPTY,
            learners,
            generations,
            changes: current.changes | 1 << change,
        }
    }

    /// The most configuration entries that a log can have up to and including `config`.
    pub fn entries_behind(&self, config: &Config) -> usize {
        let entries = self
            .ends
            .iter()
            .filter(|(end, _)| end.changes == config.changes)
            .map(|(_, entries)| *entries);
        entries
            .max()
            .unwrap_or(0)
            .saturating_sub(config.is_joint().into())
    }

    /// Every configuration that may come into force, the joint ones too.
    pub fn stages(&self, membership: Membership) -> Vec<Config> {
        let steps = self.ends.iter().flat_map(|(current, _)| {
            self.next_changes(current)
                .map(move |(_, target)| (current, target))
        });
        let stages = steps.flat_map(|(current, target)| {
            let joint = Config {
                voters: current.voters,
                incoming: target.voters,
                ..target
            };
            let is_joint = membership == Membership::Joint && target.voters != current.voters;
            is_joint.then_some(joint).into_iter().chain([target])
        });
        [self.initial].into_iter().chain(stages).unique().collect()
    }

    /// Servers are alike if every set that the spec names has all of them or none, and `kind` does
    /// not tell them apart.
    pub fn classes<K: Eq + Hash>(&self, kind: impl Fn(ServerId) -> K) -> Vec<Vec<ServerId>> {
        let in_edits = self.edits.iter().flat_map(|edit| {
            [edit.voters, edit.learners].into_iter().flatten().chain([
                edit.add,
                edit.remove,
                edit.wiped,
            ])
        });
        let sets = in_edits
            .chain([self.initial.voters, self.initial.learners, self.survivors])
            .chain([self.witnesses, self.stalled])
            .chain(
                self.reach
                    .iter()
                    .flatten()
                    .copied()
                    .filter(|reach| reach.len() > 1),
            )
            .chain(self.reach.iter().map(|reach| {
                ServerId::all(self.servers)
                    .filter(|id| reach[id.index()].is_empty())
                    .collect()
            }))
            .collect_vec();
        let classes = ServerId::all(self.servers).into_group_map_by(|&server| {
            (
                kind(server),
                sets.iter().map(|set| set.contains(server)).collect_vec(),
            )
        });
        classes.into_values().sorted().collect()
    }

    /// The cluster as the properties know it.
    pub fn roster(&self, spec: &Spec) -> properties::Roster {
        let clients = (1..=self.clients).map(|number| {
            if self.clients == 1 {
                "Client".to_owned()
            } else {
                format!("Client {number}")
            }
        });
        let effects = ["Worker", "Service"]
            .map(String::from)
            .into_iter()
            .filter(|_| spec.has_effects());
        let faults = &spec.protocol.faults;
        let stops_others = (spec
            .failures
            .forced_shrink
            .as_ref()
            .map(|shrink| shrink.stop_others))
        .or(faults.contains(&Fault::ForcedQuorumShrink).then_some(true));
        properties::Roster {
            names: spec
                .cluster
                .servers
                .0
                .iter()
                .cloned()
                .chain(clients)
                .chain(effects)
                .collect(),
            servers: self.servers,
            initial: self.initial,
            changes: self.edits.len(),
            on_apply: spec.protocol.take_effect == TakeEffect::OnApply,
            upgraded_on_apply: (spec.releases().last())
                .is_some_and(|new| new.protocol.take_effect == TakeEffect::OnApply),
            election_quorum: spec.cluster.election_quorum.map(usize::from),
            commit_quorum: spec.cluster.commit_quorum.map(usize::from),
            snapshots: spec.in_any_release(|protocol| protocol.snapshots),
            bootstrapped: properties::Index::ZERO,
            is_adapted: spec.adapter.is_some(),
            fences_wiped: spec.adapter.is_none()
                && !faults.contains(&Fault::WipedMemberRejoinsUnderSameId),
            shrink: stops_others.map(|stops_others| Shrink { stops_others }),
            clocks_are_bounded: spec.in_any_release(|protocol| protocol.clocks.is_some())
                && !faults.contains(&Fault::LeaseWithoutClockBound),
            partition: self.reach.clone(),
            witnesses: self.witnesses,
            stalled: self.stalled,
            apply: properties::state_machine::apply,
        }
    }
}

impl Edit {
    fn of(spec: &Spec, place: usize, change: &MembershipChange) -> Result<Self, Invalid> {
        let key = format!("cluster.changes[{place}]");
        let set =
            |name: &str, names: &[String]| spec.cluster.resolve(&format!("{key}.{name}"), names);
        let by_one = change.add.is_some() || change.remove.is_some();
        require(
            !by_one || spec.protocol.membership == Membership::SingleServer,
            &key,
            || {
                "`add` and `remove` belong to the single-server procedure, which must not be mixed with joint consensus: \
             list the new `voters`, or set protocol.membership = \"single-server\""
                .into()
            },
        )?;
        require(!by_one || change.voters.is_none(), &key, || {
            "give either `voters`, or `add` or `remove`".into()
        })?;
        Ok(Self {
            voters: change
                .voters
                .as_deref()
                .map(|names| set("voters", names))
                .transpose()?,
            learners: change
                .learners
                .as_deref()
                .map(|names| set("learners", names))
                .transpose()?,
            add: set("add", change.add.as_slice())?,
            remove: set("remove", change.remove.as_slice())?,
            wiped: set("wiped", &change.wiped)?,
        })
    }

    fn check(
        &self,
        spec: &Spec,
        change: u8,
        current: &Config,
        target: &Config,
    ) -> Result<(), Invalid> {
        let key = format!("cluster.changes[{change}]");
        check_config(&key, target)?;
        let moved = ((target.voters - current.voters) | (current.voters - target.voters)).len();
        require(
            moved > 0 || target.learners != current.learners,
            &key,
            || "it changes nothing".into(),
        )?;
        require(
            moved <= 1 || spec.protocol.membership == Membership::Joint,
            &key,
            || {
                format!(
                    "it changes {moved} voters, and the single-server procedure may change only one at a time"
                )
            },
        )?;
        require(
            (self.wiped - (target.members() - current.members())).is_empty(),
            &key,
            || {
                "a `wiped` server must join in this change, so an earlier change must remove it"
                    .into()
            },
        )?;
        require(
            target.generations.0.iter().sum::<u8>() <= spec.bounds.wipes,
            &key,
            || "it admits more wiped servers than bounds.wipes allows".into(),
        )
    }
}

fn check_config(key: &str, config: &Config) -> Result<(), Invalid> {
    require(!config.voters.is_empty(), key, || {
        "it leaves the cluster with no voter".into()
    })?;
    require((config.voters & config.learners).is_empty(), key, || {
        "a server cannot be both a voter and a learner".into()
    })
}
