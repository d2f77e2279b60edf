//! `raftcheck conform`: judge the logs of a running cluster.

use raftcheck_runner::exit::Exit;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::suite::Suite;
use raftcheck_runner::{BadInput, conform, signals};

use crate::args::ConformArgs;
use crate::terminal::Console;

pub fn run(protocol: &Protocol, args: &ConformArgs) -> Result<Exit, BadInput> {
    let folder = args.output.open_afresh()?;
    let mut console = Console::new(args.output.json);
    let mut suite = Suite::new(protocol, folder, None, &mut console)?;
    suite.begin()?;
    signals::catch();
    match conform::check(&args.logs, args.format, args.timeout) {
        Ok(report) => suite.add(report, true),
        Err(error) => suite.refuse(error),
    }
    suite.finish()
}
