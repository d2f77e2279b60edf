//! `raftcheck merge`: the reports of a suite's shards, as if one run had checked it all.

use raftcheck_runner::exit::Exit;
use raftcheck_runner::model::Protocol;
use raftcheck_runner::output::OutputFolder;
use raftcheck_runner::suite::{Shards, Suite};
use raftcheck_runner::{BadInput, files};

use crate::args::MergeArgs;
use crate::terminal::Console;

pub fn run(protocol: &Protocol, args: &MergeArgs) -> Result<Exit, BadInput> {
    let out = &args.output.out;
    // If the output goes to a shard's own folder, the reports there are this command's input.
    let folder = match args.folders.iter().any(|shard| files::is_same(shard, out)) {
        true => OutputFolder::open(out)?,
        false => args.output.open_afresh()?,
    };
    let shards = Shards::read(protocol, &args.folders)?;
    let mut console = Console::new(args.output.json);
    Suite::new(protocol, folder, args.gate.open()?, &mut console)?.merge(shards)
}
