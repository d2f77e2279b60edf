//! The networks that repeat nothing, against a naive twin whose links are real queues.

use std::collections::{BTreeMap, HashSet};

use raftcheck_cluster::{Cluster, Node};
use raftcheck_engine::{Options, Reduction};
use raftcheck_spec::Network;
use raftcheck_system::{Action, ActionOf, Input, ServerId, World};

use crate::twins::{broken, options, run};
use crate::{checked, raft};

/// Every combination of the servers' states, where a link loses messages by steps of its own, hands over only its
/// first if it is ordered, and holds at most `copies` of one message.
fn reachable_over_queues(strict: &Cluster) -> HashSet<Vec<Node>> {
    type Queues = BTreeMap<(ServerId, ServerId), Vec<ActionOf<Cluster>>>;
    let cluster = &strict.on_any_network().unwrap();
    let is_ordered = strict.spec.failures.network == Network::Ordered;
    let copies = usize::from(strict.spec.bounds.copies);
    let mut pending = vec![(World::initial(cluster), Queues::new())];
    let mut seen = HashSet::new();
    let mut reached = HashSet::new();
    while let Some((mut world, mut queues)) = pending.pop() {
        world.network = Default::default();
        queues.retain(|_, queue| !queue.is_empty());
        if !is_ordered {
            queues.values_mut().for_each(|queue| queue.sort());
        }
        if !seen.insert((world.clone(), queues.clone())) {
            continue;
        }
        reached.insert(world.actors.iter().map(|node| (**node).clone()).collect());
        let mut moves: Vec<_> = (world.actions(cluster).into_iter())
            .map(|timer| (timer, queues.clone()))
            .collect();
        for (link, queue) in &queues {
            for place in 0..if is_ordered { 1 } else { queue.len() } {
                let mut rest = queues.clone();
                let delivery = rest.get_mut(link).unwrap().remove(place);
                pending.push((world.clone(), rest.clone()));
                moves.push((delivery, rest));
            }
        }
        for (action, mut queues) in moves {
            let Some(step) = world
                .take(cluster, &action)
                .filter(|step| step.world.monitor.0.is_within_bounds())
            else {
                continue;
            };
            let from = action.actor;
            for (actor, message) in step.sent {
                let input = Input::Deliver { from, message };
                let delivery = Action { actor, input };
                let queue = queues.entry((from, actor)).or_default();
                if queue.iter().filter(|&queued| *queued == delivery).count() < copies {
                    queue.push(delivery);
                }
            }
            pending.push((step.world, queues));
        }
    }
    reached
}

#[test]
fn each_reaches_what_real_queues_reach() {
    for network in ["no-duplicates", "ordered"] {
        // With the first fault the order of appends shows in the logs, and with the second a repeated vote shows.
        for (servers, entries, fault) in [
            (2, 2, "truncate-without-conflict"),
            (4, 0, "duplicate-vote-counted"),
        ] {
            let settings = format!(
                "failures.network={network} failures.crashes=false properties=[no-panic] protocol.appends=whole-log \
                 bounds.tell-commit=false protocol.faults=[{fault}] {}",
                if servers == 4 {
                    "cluster.witnesses=[B,C,D]"
                } else {
                    "cluster.witnesses=[B]"
                }
            );
            let cluster = raft(servers, 1, entries, &settings);
            let census = |cluster| {
                run(cluster, &options(&[Reduction::IdleMessages]))
                    .census
                    .into_iter()
                    .collect::<HashSet<_>>()
            };
            let reached = census(&cluster);
            assert!(
                reached == reachable_over_queues(&cluster),
                "{network}, {fault}"
            );
            let lax = cluster.on_any_network().unwrap();
            assert!(reached.is_subset(&census(&lax)), "{network}, {fault}");
        }
    }
}

#[test]
fn each_guarantee_rules_out_just_the_bug_that_needs_its_lack() {
    let verdicts = |servers, entries, settings: &str| {
        ["any", "no-duplicates", "ordered"].map(|network| {
            let cluster = raft(
                servers,
                1,
                entries,
                &format!("{settings} failures.crashes=false failures.network={network}"),
            );
            let outcome = checked(&cluster, &Options::default());
            let alone = run(&cluster, &Options::default());
            assert_eq!(broken(&outcome), broken(&alone), "{settings} on {network}");
            broken(&outcome).is_some()
        })
    };
    let repeated_vote = "protocol.faults=[duplicate-vote-counted] cluster.witnesses=[C,D] protocol.appends=whole-log";
    assert_eq!(verdicts(4, 0, repeated_vote), [true, false, false]);
    let late_append = "protocol.faults=[truncate-without-conflict] protocol.appends=whole-log";
    assert_eq!(verdicts(2, 1, late_append), [true, true, false]);
    assert_eq!(
        verdicts(2, 1, "protocol.faults=[leader-retracts-entry]"),
        [true; 3]
    );
}

#[test]
fn terms_stay_open_where_a_message_crosses_them_or_a_write_waits() {
    for (settings, closes) in [
        ("", true),
        ("protocol.pre-vote=true", false),
        ("protocol.disk=queued", false),
    ] {
        let cluster = raft(
            2,
            2,
            0,
            &format!("failures.network=ordered bounds.candidates=1 {settings}"),
        );
        let outcome = run(&cluster, &Options::default());
        assert_eq!(broken(&outcome), None);
        assert_eq!(
            outcome.reductions.contains(&Reduction::OneTermAtATime),
            closes,
            "{settings}"
        );
    }
}
