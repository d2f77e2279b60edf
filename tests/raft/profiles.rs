//! A profile sets the defaults of the other keys.

use raftcheck_engine::Options;
use raftcheck_spec::{Profile, Protocol, Reads, Spec};

use crate::{raft, verdict};

fn protocol(settings: &str) -> Protocol {
    raft(3, 1, 1, settings).spec.protocol
}

#[test]
fn a_key_that_is_given_wins_over_its_profile() {
    assert_eq!(protocol(""), protocol("protocol.profile=Paper"));
    assert_eq!(protocol("protocol.profile=etcd"), Profile::Etcd.defaults());
    assert_eq!(
        protocol("protocol.pre-vote=false protocol.profile=ETCD"),
        Protocol {
            pre_vote: false,
            ..Profile::Etcd.defaults()
        }
    );
}

#[test]
fn the_assumption_about_clocks_goes_with_the_leases() {
    assert!(protocol("protocol.profile=tikv").clocks.is_some());
    let without = protocol("protocol.profile=tikv protocol.reads=follower");
    assert_eq!((without.reads, without.clocks), (Reads::Follower, None));
}

#[test]
fn a_stored_spec_keeps_a_key_that_is_back_at_the_paper_s_value() {
    let spec = raft(
        3,
        1,
        1,
        "protocol.profile=tikv protocol.pipelining=false protocol.reads=read-index",
    )
    .spec;
    let json = serde_json::to_string(&spec).unwrap();
    assert_eq!(serde_json::from_str::<Spec>(&json).unwrap(), spec);
    assert_eq!(
        toml::from_str::<Spec>(&toml::to_string(&spec).unwrap()).unwrap(),
        spec
    );
}

#[test]
fn a_witness_alone_with_an_entry_is_no_safe_copy() {
    let settings = "cluster.witnesses=[B,C] protocol.disk=queued bounds.values=2 properties=[committed-on-quorum]";
    let broken = |more: &str| {
        verdict(
            &raft(3, 1, 1, &format!("{settings} {more}")).spec,
            &Options::default(),
        )
    };
    assert_eq!(broken("").as_deref(), Some("committed-on-quorum"));
    assert_eq!(broken("protocol.leader-sends=once-written"), None);
}
