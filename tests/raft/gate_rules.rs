//! The gate lets a change to a spec pass if it "only adds runs". Here each such rule is held against
//! the reachable states: whatever the servers could look like before the change, they still can.

use std::collections::{BTreeSet, HashMap, HashSet};

use itertools::Itertools;
use raftcheck::gate::uncovered_keys;
use raftcheck::input::{Overrides, Source, load};
use raftcheck::script;
use raftcheck_engine::{Control, Options, Reduction, Verdict};
use raftcheck_properties::Observed;
use raftcheck_spec::Spec;

/// As little as can be, so that each change below has room to raise it.
const LEAST: &str = "
    properties = ['election-safety']
    cluster.servers = 2
    bounds = { terms = 1, entries = 1, candidates = 1, unflushed = 1, worker-crashes = 0 }
    failures.crashes = false
    clients.give-up = false
";

/// Settings on top of `LEAST`, apart by semicolons. Each switches on a feature that some rule is about.
const STARTS: [&str; 21] = [
    "",
    "bounds.entries=2; bounds.values=2",
    "bounds.tell-commit=false; cluster.voters=[A]; cluster.changes=[{ add = 'B' }]; protocol.membership=single-server",
    "cluster.voters=[A]; cluster.changes=[{ voters = ['A', 'B'] }]; bounds.entries=0; bounds.terms=2",
    "protocol.disk=queued",
    "protocol.snapshots=true; bounds.entries=2; cluster.voters=[A]; cluster.learners=[B]",
    "bounds.entries=2; script=['A wins an election with B', 'A appends 2 entries', 'A replicates to B']",
    "cluster.servers=1; protocol.disk=queued; bounds.entries=2; failures.crashes=true; \
     script=['A wins an election', 'A appends 2 entries', 'A crashes']",
    "cluster.servers=1; bounds.entries=2; bounds.writes=2",
    "cluster.servers=1; bounds.entries=2; bounds.writes=1; bounds.clients=2",
    "cluster.servers=1; bounds.reads=1; protocol.reads=lease; protocol.clocks=bounded-drift",
    "cluster.servers=1; bounds.entries=2; bounds.writes=1; clients.commands=[order]; failures.crashes=true",
    "cluster.servers=1; protocol.disk=queued; bounds.entries=2",
    "bounds.writes=1",
    "bounds.terms=2; bounds.entries=0; protocol.pre-vote=true; protocol.sticky-leader=true",
    "bounds.terms=2; goals.lags=A.commit < B.commit; invariants.sane=A.commit <= A.last_index",
    "bounds.reads=1; protocol.reads=log",
    "cluster.servers=1; bounds.entries=2; bounds.writes=1; bounds.reads=1; protocol.apply=lagging",
    "cluster.servers=1; bounds.entries=2; bounds.writes=2; protocol.disk=queued; protocol.snapshots=true",
    "bounds.terms=2; protocol.transfer=true; script=['A wins an election with B', 'A appends an entry']",
    "cluster.servers=3; failures.partition=[['A', 'B'], ['C']]",
];

/// The counts to raise by one.
const COUNTS: [&str; 12] = [
    "terms",
    "entries",
    "values",
    "candidates",
    "wipes",
    "unflushed",
    "writes",
    "reads",
    "clients",
    "keys",
    "leases",
    "worker-crashes",
];

const SWITCHES: [&str; 8] = [
    "bounds.tell-commit=true",
    "protocol.appends=any",
    "protocol.early-finish=true",
    "failures.crashes=true",
    "clients.give-up=true",
    "clients.reuse-ids=true",
    "clients.expiry=true",
    "clients.commands=[put, add, order]",
];

fn spec(settings: &str) -> Option<Spec> {
    let settings = settings
        .split(';')
        .map(str::trim)
        .filter(|setting| !setting.is_empty());
    let overrides = Overrides::new(&settings.map(String::from).collect_vec(), &[]).unwrap();
    load(
        &Source {
            name: "least".to_owned(),
            text: LEAST.to_owned(),
        },
        &overrides,
    )
    .ok()
}

/// Numbers each distinct view, so that the states of different specs can be compared.
#[derive(Default)]
struct Views(HashMap<String, usize>);

impl Views {
    /// The servers' views in every reachable state. `None` if the spec would fail the gate by itself.
    fn reachable(&mut self, spec: &Spec) -> Option<HashSet<Vec<usize>>> {
        let system = raftcheck::protocol()
            .build(spec.clone())
            .unwrap()
            .cluster()
            .clone();
        let (opening, _) = script::play(&system).ok()?;
        // Dropping idle messages leaves every combination of the actors' states as it is.
        let reductions = [Reduction::IdleMessages].into();
        let options = Options {
            reductions,
            census: true,
            threads: 1,
            ..Options::default()
        };
        let outcome =
            raftcheck_search::check_as_it_is(&system, &opening, &options, &Control::default());
        let mut known = HashMap::new();
        let mut number = |state| {
            *known.entry(state).or_insert_with(|| {
                let next = self.0.len();
                *self
                    .0
                    .entry(format!("{:?}", system.view(state)))
                    .or_insert(next)
            })
        };
        let servers = spec.cluster.servers.0.len();
        let states = outcome
            .census
            .iter()
            .map(|actors| actors[..servers].iter().map(&mut number).collect());
        matches!(outcome.verdict, Verdict::Holds).then(|| states.collect())
    }
}

#[test]
fn a_change_that_the_gate_lets_pass_loses_no_state() {
    let mut adds_states = BTreeSet::new();
    for start in STARTS {
        let old = spec(start).unwrap_or_else(|| panic!("{start} is no valid spec"));
        let mut views = Views::default();
        let before = views
            .reachable(&old)
            .unwrap_or_else(|| panic!("{start} does not hold"));
        let bounds = serde_json::to_value(&old.bounds).unwrap();
        let raised =
            COUNTS.map(|key| format!("bounds.{key}={}", bounds[key].as_u64().unwrap() + 1));
        for change in raised.iter().map(String::as_str).chain(SWITCHES) {
            let new = spec(&format!("{start}; {change}"));
            let Some(new) = new.filter(|new| *new != old && uncovered_keys(&old, new).is_empty())
            else {
                continue;
            };
            let Some(after) = views.reachable(&new) else {
                continue;
            };
            assert!(
                before.is_subset(&after),
                "{change} loses states of: {start}"
            );
            if after.len() > before.len() {
                adds_states.insert(change.split_once('=').unwrap().0.to_owned());
            }
        }
    }
    // Each rule was tried where its key makes a difference.
    let switches = SWITCHES.map(|switch| switch.split_once('=').unwrap().0.to_owned());
    let keys = COUNTS
        .map(|key| format!("bounds.{key}"))
        .into_iter()
        .chain(switches);
    let never_added = keys.filter(|key| !adds_states.contains(key)).collect_vec();
    assert_eq!(
        never_added,
        [
            "bounds.unflushed",
            "bounds.tell-commit",
            "protocol.early-finish"
        ],
        "these have no rule"
    );
}

#[test]
fn the_changes_that_only_seem_to_add_runs_do_lose_states() {
    for (start, change) in [
        (STARTS[0], "bounds.values=2"),
        (STARTS[2], "bounds.tell-commit=true"),
        ("bounds.entries=2", "bounds.writes=1"),
        (STARTS[12], "bounds.unflushed=2"),
        (STARTS[9], "bounds.writes=2"),
    ] {
        let old = spec(start).unwrap();
        let new = spec(&format!("{start}; {change}")).unwrap();
        assert!(
            !uncovered_keys(&old, &new).is_empty(),
            "the gate lets {change} pass"
        );
        let mut views = Views::default();
        let before = views.reachable(&old).unwrap();
        assert!(
            !before.is_subset(&views.reachable(&new).unwrap()),
            "{change} loses nothing"
        );
    }
}
