//! What `init --adapter` writes, and what an adapter gains by a kit.

use crate::Desk;

const CHECK: &str = "check a.toml --allow-adapter";

/// The folder that `init --adapter python` writes, with a spec of three servers and these lines.
fn python(spec: &str) -> Desk {
    let desk = Desk::with(format!("cluster.servers = 3\n{spec}"));
    desk.run("init --adapter python .").exits(0);
    desk
}

fn toy(bounds: &str, is_fixed: bool) -> Desk {
    python(&format!(
        "bounds = {{ {bounds} }}\nadapter = {{ command = ['python3', 'adapter.py'], options.fixed = {is_fixed} }}\n"
    ))
}

#[test]
#[ignore = "it needs Python and takes a minute, so it runs nightly"]
fn the_python_template_passes_its_own_specs() {
    python("").run("check specs --allow-adapter").exits(0);
}

#[test]
#[ignore = "it needs Go, so .ci/run runs it"]
fn the_go_template_builds_and_elects_a_leader() {
    let desk = Desk::with("");
    desk.run("init --adapter go .").exits(0);
    desk.run("check specs/elections.toml --allow-adapter")
        .exits(0)
        .says("The key omits");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_kit_gives_any_number_of_terms_and_hides_no_bug() {
    let bounds = "terms = 'unbounded', entries = 1";
    toy(bounds, true)
        .run(CHECK)
        .exits(0)
        .says("is tested and not proved");
    toy(bounds, false)
        .run(CHECK)
        .exits(1)
        .says("were both elected");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn an_upgrade_keeps_the_vote_that_the_old_release_wrote() {
    // With no crashes, only an upgrade can make a server forget.
    let upgrade = |from: bool| {
        let flags = format!(
            "--set failures.crashes=false --set upgrade.options.fixed={}",
            !from
        );
        let desk = toy("terms = 1, entries = 0", from);
        let run = desk.run(&format!("{CHECK} {flags}"));
        (desk, run)
    };
    upgrade(true).1.exits(0);
    let (desk, run) = upgrade(false);
    run.exits(1)
        .says("restarts with the new release")
        .says("were both elected");
    desk.run("replay reports/latest/a.trace.json --allow-adapter")
        .exits(1)
        .says("Reproduced");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn an_adapter_that_cannot_boot_from_a_disk_cannot_be_upgraded() {
    let desk = toy("terms = 1, entries = 0", true);
    desk.write("old.py", include_str!("fixtures/released_adapter.py"));
    desk.run(&format!(
        "{CHECK} --set upgrade.command=['python3','old.py']"
    ))
    .complains("only if it `renumbers`");
}

#[test]
#[ignore = "it needs Python, so .ci/run runs it"]
fn a_lease_is_judged_by_a_clock_that_runs() {
    let desk = python(
        "bounds = { terms = 2, entries = 2, writes = 1, reads = 1, candidates = 1 }\n\
         protocol = { reads = 'lease', clocks = 'bounded-drift' }\nfailures.crashes = false\n\
         clients.give-up = false\nadapter = { command = ['python3', 'leases.py'], options.fixed = true }",
    );
    desk.write("leases.py", include_str!("fixtures/leases.py"));
    desk.run(&format!("{CHECK} --set adapter.options.promise=0"))
        .exits(1)
        .says("linearizability");
}
