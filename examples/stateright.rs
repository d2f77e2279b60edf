//! Raft under stateright's own `ActorModel`, with none of raftcheck's engine.
//!
//! ```sh
//! cargo run --release --example stateright              # check it
//! cargo run --release --example stateright -- explore   # open stateright's explorer
//! ```

use raftcheck::raft::Raft;
use raftcheck::spec::Spec;
use raftcheck::system::numbering;
use stateright::actor::ActorModel;
use stateright::report::WriteReporter;
use stateright::{Checker, Expectation, Model};

const SPEC: &str = "cluster.servers = 2\nbounds = { terms = 2, entries = 1 }";
const ADDRESS: &str = "127.0.0.1:3000";

fn main() {
    let spec: Spec = toml::from_str(SPEC).expect("it is a spec");
    let raft = Raft::new(&spec);
    let model = ActorModel::new(spec, ())
        .actors(vec![raft.clone(); raft.plan.servers])
        .max_crashes(1)
        .within_boundary(|spec, state| {
            state.actor_states.iter().all(|server| {
                let term = raftcheck::spec::Terms::UpTo(numbering::number(server.term));
                term <= spec.bounds.terms && server.log.entries.len() <= spec.bounds.entries.into()
            })
        })
        .property(Expectation::Always, "one leader a term", |_, state| {
            let leaders = || {
                state
                    .actor_states
                    .iter()
                    .filter(|server| server.is_leader())
            };
            leaders().all(|one| leaders().filter(|other| other.term == one.term).count() == 1)
        })
        .property(Expectation::Sometimes, "an entry commits", |_, state| {
            state
                .actor_states
                .iter()
                .any(|server| server.commit.count() > 0)
        });

    if std::env::args().nth(1).as_deref() == Some("explore") {
        println!("stateright's explorer is at http://{ADDRESS}");
        model.checker().serve(ADDRESS);
    } else {
        let checker = model.checker().spawn_bfs();
        checker
            .join_and_report(&mut WriteReporter::new(&mut std::io::stdout()))
            .assert_properties();
    }
}
