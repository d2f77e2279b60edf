//! The parts of a variant that no example uses.

use raftcheck::cluster::{Cluster, InputTo, Outbox, Prompt, Replica, Signal, Tick};
use raftcheck::properties::{Cause, Role, Roster, View, What};
use raftcheck::raft::Raft;
use raftcheck::raft::protocol::{Rules, Server};
use raftcheck::spec::Named;
use raftcheck::system::{Input, InputOf, Rename, ServerId, Term, rename_fields};
use raftcheck::{
    BUILT_IN_SPECS, Checker, Context, Variant, checker_with, protocol_of, protocol_with,
};
use serde::{Deserialize, Serialize};

use crate::{SMALL, assert_says, broken, closes_terms};

/// One server, which a parameter names, votes as often as it is asked.
#[derive(Clone, Deserialize)]
struct Generous {
    server: u8,
}

impl Variant for Generous {
    const NAME: &'static str = "generous";
    const SOURCE: &'static str = "";
    const TRANSITIONS: Named = &[(
        "one-vote",
        "before.term != after.term || before.vote in ['', after.vote]",
    )];
    type State = ();
    type Message = ();
    type Timer = ();

    fn rules(&self, rules: &mut Rules) {
        rules.vote_is_free = |server, candidate| {
            let current = Self::current();
            current.id.0 == current.parameters.server
                || (Rules::CORRECT.vote_is_free)(server, candidate)
        };
    }

    fn kind(&self, id: ServerId) -> u64 {
        (id.0 == self.server).into()
    }
}

#[test]
fn a_rule_sees_its_server_and_the_parameters() {
    let check = |server: u8| {
        let checker = checker_with::<Generous>().set("variant.server", server);
        checker
            .check_text("cluster.servers = 3\nbounds = { terms = 1, entries = 0 }")
            .unwrap()
    };
    assert_says(&check(1), "`generous/one-vote` is false in B's step");
    assert_says(&check(2), "`generous/one-vote` is false in C's step");
    assert!(check(3).ok);
}

/// A leader commits alone, and tells the properties so or not.
#[derive(Clone, Deserialize)]
struct Alone {
    tells: bool,
}

impl Variant for Alone {
    const NAME: &'static str = "alone";
    const SOURCE: &'static str = "";
    type State = ();
    type Message = ();
    type Timer = ();

    fn rules(&self, rules: &mut Rules) {
        rules.commits = |_, _, holders| !holders.is_empty();
        rules.elects = |_, config, votes| votes.len() == config.voters.len();
    }

    fn roster(&self, roster: &mut Roster) {
        roster.election_quorum = self.tells.then_some(roster.servers);
    }
}

#[test]
fn a_variant_tells_the_properties_what_differs() {
    let verdict = |tells| {
        broken(
            &protocol_with::<Alone>(),
            &format!("{SMALL}variant.tells = {tells}"),
        )
    };
    assert_eq!(verdict(false).as_deref(), Some("committed-on-quorum"));
    assert_eq!(verdict(true), None);
}

/// Each leader tells A its last term, and A notes that it was told. Nothing here derives `Rename`.
#[derive(Clone, Deserialize)]
struct Gossip {}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Told(bool);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
struct LastTerm(Term);

rename_fields!(Told);
rename_fields!(LastTerm: 0);

impl Variant for Gossip {
    const NAME: &'static str = "gossip";
    const SOURCE: &'static str = "";
    type State = Told;
    type Message = LastTerm;
    type Timer = ();

    fn kind(&self, id: ServerId) -> u64 {
        id.0.into()
    }

    fn on_raft(&self, context: &mut Context<'_, Self>, input: InputOf<Raft>) {
        context.pass(input);
        if context.server().is_leader() {
            context.send(ServerId(0), LastTerm(context.server().log.last().term));
        }
    }

    fn on_message(&self, context: &mut Context<'_, Self>, _: ServerId, _: LastTerm) {
        context.own.0 = true;
    }

    fn on_other_term(&self, context: &mut Context<'_, Self>, _: ServerId, _: Term, _: LastTerm) {
        context.own.0 = true;
    }

    fn view(&self, _: &Server, own: &Told, view: &mut View) {
        view.handing_over = own.0;
    }
}

#[test]
fn a_message_that_holds_a_term_and_crosses_terms_keeps_unbounded_terms() {
    let spec = "cluster.servers = 2\nbounds = { terms = 'unbounded', entries = 1 }";
    let report = checker_with::<Gossip>().check_text(spec).unwrap();
    assert!(report.ok && closes_terms(&report), "{report}");
    assert_says(&report, "own-message");
}

#[test]
fn a_state_that_shows_no_parts_cannot_be_read() {
    let error = checker_with::<Gossip>()
        .check_text(&format!("{SMALL}goals.g = 'A.own == B.own'"))
        .unwrap_err();
    assert!(
        error.to_string().contains("must derive `Rename`"),
        "{error}"
    );
}

#[test]
fn a_queued_disk_keeps_a_variants_terms_open() {
    let spec = "cluster.servers = 2\nbounds = { terms = 2, entries = 0 }\nprotocol.disk = 'queued'";
    let report = checker_with::<Gossip>().check_text(spec).unwrap();
    assert!(report.ok && !closes_terms(&report), "{report}");
    assert_says(&report, "A variant can see into a queued disk");
}

/// A server that leads as soon as it times out.
#[derive(Clone)]
struct Usurper;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, Rename)]
struct Timeout(Term);

impl Signal for Timeout {
    fn cause(&self) -> Cause {
        What::ElectionTimeout.into()
    }
}

impl Replica for Usurper {
    type State = Term;
    type Message = Timeout;
    type Timer = Timeout;

    fn start(&self, _: ServerId) -> Term {
        Term::ZERO
    }

    fn step(
        &self,
        _: ServerId,
        _: &Term,
        input: InputTo<Self>,
        _: &mut Outbox<Timeout>,
    ) -> Option<Term> {
        let Input::Timer(Tick::Server(Timeout(term))) = input else {
            return None;
        };
        Some(term)
    }

    fn timer_for(&self, _: ServerId, _: &Term, prompt: Prompt) -> Option<Timeout> {
        let Prompt::ElectionTimeout(term) = prompt else {
            return None;
        };
        Some(Timeout(term))
    }

    fn view(&self, &term: &Term) -> View {
        let role = if term == Term::ZERO {
            Role::Follower
        } else {
            Role::Leader
        };
        View {
            role,
            term,
            ..View::default()
        }
    }

    fn log_size(&self, _: &Term) -> usize {
        0
    }
}

#[test]
fn a_replica_from_scratch_is_checked_like_any_other() {
    let protocol = protocol_of("usurper", "", |spec| Cluster::of(spec, Usurper));
    let report = Checker::new(protocol, BUILT_IN_SPECS)
        .check_text(SMALL)
        .unwrap();
    assert_says(&report, "violated: election-safety");
}
