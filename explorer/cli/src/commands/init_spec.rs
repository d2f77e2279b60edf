//! The spec that `raftcheck init` writes: the strongest for a profile and a cluster that is checked in seconds.

use std::io::{IsTerminal, stderr, stdin};

use raftcheck_runner::BadInput;
use raftcheck_spec::Profile;

use crate::args::{InitArgs, profile, servers};
use crate::terminal;

const STARTER: &str = include_str!("../../templates/starter.toml");

const TWO_ENTRIES: &str = "\
terms = \"unbounded\" # or the highest term
entries = 2         # in one log; each one more costs about 50 times the states";

const ONE_ENTRY: &str = "\
terms = \"unbounded\" # or the highest term
entries = 1         # in one log; that is enough for the paper's Figure 8";

const WALKS: &str = "\
# No search of so many servers with this profile ends soon. So these are random walks, which prove nothing.
walks = 20000
terms = 6
entries = 4";

pub fn text(args: &InitArgs) -> Result<String, BadInput> {
    let profile = answer(
        args.profile,
        "Whose Raft: paper, etcd or tikv?",
        "paper",
        profile,
    )?;
    let servers = answer(args.servers, "How many servers?", "3", servers)?;
    let bounds = match (profile, servers) {
        (Profile::Paper, ..=3) => TWO_ENTRIES.to_owned(),
        (Profile::Paper, _) => ONE_ENTRY.to_owned(),
        (_, ..=3) => format!(
            "{ONE_ENTRY}
unflushed = 1       # writes that may wait for the disk"
        ),
        (_, _) => WALKS.to_owned(),
    };
    // A lone server has nobody to hand its log to.
    let milestones = if servers > 1 {
        r#""leader-change", "commit""#
    } else {
        r#""commit""#
    };
    Ok(STARTER
        .replace("SERVERS", &servers.to_string())
        .replace("BOUNDS", &bounds)
        .replace("PROFILE", &profile.to_string())
        .replace("MILESTONES", milestones))
}

/// What was `given` as a flag. Else what is typed, if there is a terminal to ask on, and else the `default`.
fn answer<T>(
    given: Option<T>,
    question: &str,
    default: &str,
    parse: fn(&str) -> Result<T, String>,
) -> Result<T, BadInput> {
    if let Some(given) = given {
        return Ok(given);
    }
    let mut typed = String::new();
    if stdin().is_terminal() && stderr().is_terminal() {
        terminal::warn(&format!("{question} [{default}]"));
        stdin()
            .read_line(&mut typed)
            .map_err(|error| BadInput::new("stdin", error.to_string()))?;
    }
    let typed = Some(typed.trim())
        .filter(|typed| !typed.is_empty())
        .unwrap_or(default);
    parse(typed).map_err(|cause| BadInput::new(typed, cause))
}
