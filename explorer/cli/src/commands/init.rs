//! `raftcheck init`: a starter spec, a crate that checks a variant of Raft, or an adapter.

use std::path::{Path, PathBuf};

use super::{init_adapter, init_spec};
use crate::args::InitArgs;
use crate::terminal;
use raftcheck_runner::BadInput;
use raftcheck_runner::escape::inert;
use raftcheck_runner::exit::Exit;
use raftcheck_runner::files;

const MANIFEST: &str = include_str!("../../templates/manifest.toml");

const VARIANT: [(&str, &str); 6] = [
    ("src/main.rs", include_str!("../../examples/priorities.rs")),
    (
        "specs/priorities.toml",
        include_str!("../../templates/specs/priorities.toml"),
    ),
    (
        "specs/figure-8.toml",
        include_str!("../../templates/specs/figure-8.toml"),
    ),
    (
        ".github/workflows/raftcheck.yml",
        include_str!("../../templates/workflow.yml"),
    ),
    ("README.md", include_str!("../../templates/readme.md")),
    (".gitignore", "/target\n/reports/latest\n"),
];

pub fn run(source: &str, lock: &str, args: &InitArgs) -> Result<Exit, BadInput> {
    let root = args.path.clone().unwrap_or_else(|| {
        if args.variant {
            "raft-variant"
        } else if args.adapter.is_some() {
            "raft-adapter"
        } else {
            "raft.toml"
        }
        .into()
    });
    let (files, next): (Vec<(PathBuf, String)>, String) = if args.variant {
        let manifest = MANIFEST.replace(
            "\"RAFTCHECK\"",
            &dependency(source, args.git.as_deref())?.to_string(),
        );
        let files = VARIANT
            .iter()
            .map(|(name, text)| {
                (
                    root.join(name),
                    text.replace(
                        "include_str!(\"priorities.rs\")",
                        "include_str!(\"main.rs\")",
                    ),
                )
            })
            .chain([(root.join("Cargo.toml"), manifest)])
            // These are the versions that raftcheck is tested with. The first build drops those that it does not need.
            .chain([(root.join("Cargo.lock"), lock.to_owned())]);
        (
            files.collect(),
            "Its README.md says how to run it.".to_owned(),
        )
    } else if let Some(language) = args.adapter {
        let files = init_adapter::files(language, args.git.as_deref()).into_iter();
        (
            files.map(|(name, text)| (root.join(name), text)).collect(),
            "In it, run: raftcheck check specs --allow-adapter".to_owned(),
        )
    } else {
        let path = if root.is_dir() {
            root.join("raft.toml")
        } else {
            root.clone()
        };
        let next = format!(
            "Check it with: raftcheck check {0} (`raftcheck strength` says which bugs it would catch)",
            path.display()
        );
        (vec![(path, init_spec::text(args)?)], next)
    };
    if let Some((taken, _)) = files
        .iter()
        .find(|(path, _)| path.symlink_metadata().is_ok())
    {
        return Err(BadInput::new(
            taken.display(),
            "it already exists, so nothing was written",
        ));
    }
    files
        .iter()
        .try_for_each(|(path, text)| files::write(path, text))?;
    terminal::say(&inert(&format!("Wrote {}. {next}", root.display())));
    Ok(Exit::Ok)
}

/// Where the new crate finds raftcheck.
fn dependency(source: &str, git: Option<&str>) -> Result<toml::Value, BadInput> {
    let (key, value) = match git {
        Some(url) => ("git", url),
        None if Path::new(source).join("Cargo.toml").exists() => ("path", source),
        None => {
            return Err(BadInput::new(
                "--variant",
                "the source of this raftcheck is not on this machine: say where it is with --git URL",
            ));
        }
    };
    Ok(toml::Table::from_iter([(key.to_owned(), value.into())]).into())
}
