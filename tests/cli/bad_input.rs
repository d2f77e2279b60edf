//! Bad input exits 2 with the file, the line and the cause. Untidy input is not bad.

use crate::{Desk, SMALL};

#[test]
fn a_bad_line_is_named_with_its_cause() {
    let cases = [
        (
            "bounds.entrys = 2",
            "unknown key `bounds.entrys`. Did you mean `entries`?",
        ),
        (
            "failure.crashes = true",
            "unknown key `failure`. Did you mean `failures`?",
        ),
        (
            "protocol.faults = ['vote-not-durabel']",
            "Did you mean `vote-not-durable`?",
        ),
        (
            "properties = ['log-maching']",
            "unknown property `log-maching` in properties. Did you mean `log-matching`?",
        ),
        (
            "expect.reaches = ['comit']",
            "unknown milestone `comit` in expect.reaches. Did you mean `commit`?",
        ),
        ("protocol.appends = 'whole'", "Did you mean `whole-log`?"),
        (
            "failures.crashes = 'yes'",
            "failures.crashes: invalid type: string \"yes\", expected a boolean",
        ),
        (
            "protocol.faults = 'vote-not-durable'",
            "expected a list in [brackets]",
        ),
        (
            "cluster.election-quorum = 4",
            "cluster.election-quorum: it must be from 1 to 3",
        ),
        (
            "bounds.candidates = 0",
            "bounds.candidates: it must be from 1 to 3",
        ),
        ("properties = []", "it lists nothing to check"),
        ("Bounds.Terms = 3", "`bounds` is given twice"),
        ("title = ", "this is not valid TOML"),
    ];
    for (line, cause) in cases {
        let output = Desk::with(format!("{SMALL}{line}\n")).run("check a.toml --json");
        assert_eq!(output.complains("a.toml:4: ").complains(cause).stdout, "");
    }
}

#[test]
fn a_bad_flag_is_named_with_its_cause() {
    let cases = [
        (
            "--set cluster.servers=8",
            "a.toml with --set cluster.servers=8: cluster.servers: a cluster has 1 to 7 servers, not 8",
        ),
        ("--set cluster.servers=[A,a]", "two servers are named a"),
        ("--set cluster.servers=[<b>]", "\"<b>\" is not a name"),
        (
            "--set bounds.terms=99999999999",
            "it must be from 1 to 20, or \"unbounded\"",
        ),
        ("--set bounds.terms=0", "it must be from 1 to 20"),
        ("--set bounds.entries=21", "it must be from 0 to 20"),
        ("--set bounds.entries=-1", "bounds.entries: invalid value"),
        (
            "--set bound.terms=3",
            "--set bound.terms=3: unknown key `bound`. Did you mean `bounds`?",
        ),
        (
            "--set terms=2",
            "unknown key `terms`. Did you mean `bounds.terms`?",
        ),
        (
            "--set reads=1",
            "Did you mean `bounds.reads` or `protocol.reads`?",
        ),
        (
            "--set protocol.crashes=false",
            "Did you mean `failures.crashes`?",
        ),
        ("--set bounds.terms", "KEY=VALUE"),
        (
            "--fault commit-old-term",
            "Did you mean `commit-old-term-by-count`?",
        ),
        (
            "--fault vote-not-durable --set failures.crashes=false",
            "needs failures.crashes = true",
        ),
        (
            "--set bounds.terms=unbounded --set properties=[progress]",
            "progress rules out unbounded terms",
        ),
        (
            "--set bounds.terms=unbounded --no-reduce",
            "--set bounds.terms=2",
        ),
        (
            "--set bounds.terms=unbounded --engine stateright",
            "--set bounds.terms=2",
        ),
        ("--threads 0", "--threads"),
        ("--timeout soon", "--timeout"),
    ];
    for (flags, cause) in cases {
        Desk::with(SMALL)
            .run(&format!("check a.toml {flags}"))
            .complains(cause);
    }
}

#[test]
fn a_file_that_is_no_spec_is_refused() {
    Desk::with("")
        .run("check a.toml")
        .complains("`cluster` is missing");
    Desk::with("cluster.servers = 3\nbounds.terms = 2")
        .run("check a.toml")
        .complains("`bounds.entries` is missing");
    Desk::with(b"title = 'caf\xe9'")
        .run("check a.toml")
        .complains("save it as UTF-8");
    Desk::with("#".repeat(2 << 20))
        .run("check a.toml")
        .complains("larger than the limit");
    let desk = Desk::with(SMALL);
    desk.write("empty/notes.txt", "");
    desk.run("check empty").complains("no .toml spec");
}

#[test]
fn a_spec_as_people_save_and_type_it_gives_the_same_result() {
    let clean = format!("{SMALL}protocol.back-off = 'hint'\n");
    let result = |spec: &[u8]| {
        let result = Desk::with(spec)
            .run("check a.toml --json")
            .exits(0)
            .result();
        (result["states"].clone(), result["resolved_spec"].clone())
    };
    let utf16: Vec<u8> = format!("\u{feff}{clean}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let untidy = [
        clean.replace('\n', "\r\n"),
        format!("\u{feff}{clean}"),
        clean.to_uppercase(),
        clean.replace('-', "_"),
    ];
    for spec in untidy.map(String::into_bytes).into_iter().chain([utf16]) {
        assert_eq!(result(&spec), result(clean.as_bytes()));
    }
}

#[test]
fn a_cluster_or_workload_that_makes_no_sense_is_named_with_its_cause() {
    let by_one = "\nprotocol.membership = 'single-server'";
    let cases = [
        (
            "cluster.voters = ['A', 'X']".to_owned(),
            "there is no server named \"X\"",
        ),
        ("cluster.voters = []".to_owned(), "no voter"),
        ("cluster.voters = ['A', 'a']".to_owned(), "it names a twice"),
        (
            "cluster.voters = ['A']\ncluster.learners = ['A']".to_owned(),
            "both a voter and a learner",
        ),
        (
            "cluster.changes = [{ voters = ['A', 'B'] }, { add = 'C' }]".to_owned(),
            "must not be mixed with joint consensus",
        ),
        (
            format!("cluster.changes = [{{ voters = ['A'] }}]{by_one}"),
            "it changes 2 voters",
        ),
        (
            format!("cluster.changes = [{{ add = 'A' }}]{by_one}"),
            "it changes nothing",
        ),
        (
            "cluster.changes = [{ voter = ['A'] }]".to_owned(),
            "Did you mean `voters`?",
        ),
        (
            "cluster.changes = [{ voters = ['A', 'B'], wiped = ['A'] }]".to_owned(),
            "an earlier change must remove it",
        ),
        (
            "cluster.commit-quorum = 2\ncluster.changes = [{ voters = ['A'] }]".to_owned(),
            "voters that never change",
        ),
        (
            "cluster.zones = { east = ['A'] }".to_owned(),
            "every server must be in a zone",
        ),
        ("protocol.reads = 'lease'".to_owned(), "set protocol.clocks"),
        (
            "properties = ['linearizability']".to_owned(),
            "has nothing to judge without bounds.writes",
        ),
        (
            "bounds.clients = 9\nbounds.writes = 1".to_owned(),
            "the limit is 10",
        ),
        (
            "protocol.faults = ['stale-snapshot-rewinds-log']".to_owned(),
            "needs protocol.snapshots = true",
        ),
    ];
    for (lines, cause) in cases {
        Desk::with(format!("{SMALL}{lines}\n"))
            .run("check a.toml")
            .complains("a.toml:4: ")
            .complains(cause);
    }
}

#[test]
fn a_feature_that_crosses_terms_says_what_to_set() {
    for (setting, remedy) in [
        (
            "properties=[progress]",
            "leave progress out of `properties`",
        ),
        (
            "bounds.writes=1 --set clients.reuse-ids=true",
            "set clients.reuse-ids = false",
        ),
        (
            "bounds.writes=1 --set clients.commands=[order]",
            "leave \"order\" out of clients.commands",
        ),
        (
            "expect.avoids=[removed-server-deposes-leader]",
            "leave it out of [expect]",
        ),
    ] {
        let output = Desk::with(SMALL).run(&format!(
            "check a.toml --set bounds.terms=unbounded --set {setting}"
        ));
        output
            .complains("rules out unbounded terms: set bounds.terms to a number, or ")
            .complains(remedy);
    }
}
