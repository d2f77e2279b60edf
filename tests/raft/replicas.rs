//! A cluster runs any replica, and may run a different one on each server.

use raftcheck_cluster::{AnyReplica, Cluster, InputTo, Outbox, Prompt, Replica};
use raftcheck_engine::{Options, Verdict};
use raftcheck_faults::Faulty;
use raftcheck_properties::{Observed, View, What};
use raftcheck_raft::{Message, Raft, Server, Timer};
use raftcheck_spec::Fault;
use raftcheck_system::{ServerId, Symmetry};

use crate::agreement::assert_all_agree;
use crate::raft;
use crate::twins::run;

/// Only C has the fault.
fn with_one_faulty(fault: Fault) -> Cluster {
    let spec = raft(3, 1, 0, "").spec;
    let correct = Raft::new(&spec);
    let faulty = Faulty::new(correct.clone(), [fault]).unwrap();
    let replicas = vec![AnyReplica::new(correct), AnyReplica::new(faulty)];
    Cluster::mixed(spec, replicas, |id| u8::from(id == ServerId(2))).unwrap()
}

#[test]
fn a_fault_on_one_server_is_found_there() {
    let cluster = with_one_faulty(Fault::VoteNotDurable);
    assert_eq!(
        cluster.symmetry(),
        [vec![ServerId(0), ServerId(1)], vec![ServerId(2)]]
    );
    let outcome = run(&cluster, &Options::default());
    let Verdict::Violated(found) = outcome.verdict else {
        panic!("it must be violated")
    };
    let restarts = found
        .run
        .actions()
        .filter(|action| cluster.cause(&action.input).what == What::Restart);
    assert_eq!(
        restarts.map(|action| action.actor).collect::<Vec<_>>(),
        [ServerId(2)]
    );
    assert_all_agree(cluster);
}

/// Raft, with a method that panics once the server leads.
#[derive(Clone)]
struct Brittle(Raft, &'static str);

impl Brittle {
    fn enter(&self, method: &str, server: &Server) {
        assert!(
            self.1 != method || !server.is_leader(),
            "{method} is broken"
        );
    }
}

impl Replica for Brittle {
    type State = Server;
    type Message = Message;
    type Timer = Timer;

    fn start(&self, id: ServerId) -> Server {
        self.0.start(id)
    }

    fn step(
        &self,
        id: ServerId,
        server: &Server,
        input: InputTo<Self>,
        outbox: &mut Outbox<Message>,
    ) -> Option<Server> {
        self.0.step(id, server, input, outbox)
    }

    fn timer_for(&self, id: ServerId, server: &Server, prompt: Prompt) -> Option<Timer> {
        if let Prompt::ElectionTimeout(_) = prompt {
            self.enter("timeout", server);
        }
        self.0.timer_for(id, server, prompt)
    }

    fn view(&self, server: &Server) -> View {
        self.enter("view", server);
        self.0.view(server)
    }

    fn log_size(&self, server: &Server) -> usize {
        self.0.log_size(server)
    }

    fn timers(&self, id: ServerId, server: &Server) -> Vec<Timer> {
        self.enter("timers", server);
        self.0.timers(id, server)
    }
}

#[test]
fn a_panic_outside_a_handler_is_a_violation_with_a_trace() {
    for method in ["timers", "timeout", "view"] {
        let spec = raft(2, 1, 0, "").spec;
        let cluster = Cluster::new(spec.clone(), Brittle(Raft::new(&spec), method));
        let Verdict::Violated(found) = run(&cluster, &Options::default()).verdict else {
            panic!("{method} must be violated")
        };
        assert_eq!(found.violation.property, "no-panic");
        assert!(
            found
                .violation
                .detail
                .contains(&format!("{method} is broken")),
            "{}",
            found.violation.detail
        );
        assert!(found.run.steps.len() >= 3, "an election comes first");
    }
}
