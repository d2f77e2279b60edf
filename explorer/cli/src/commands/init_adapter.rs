//! The files of `raftcheck init --adapter`: one of our own adapters, its kit, and the suite of scenarios.

use crate::args::Language;

/// Files of a folder of this repository, each under the name that it gets after the `prefix`.
macro_rules! copies {
    ($folder:literal as $prefix:literal: $($name:literal),+) => {
        &[$((concat!($prefix, $name), include_str!(concat!("../../../../", $folder, "/", $name)))),+]
    };
}

type Copies = &'static [(&'static str, &'static str)];

const SUITE: Copies = copies!("specs/adapters/suite" as "specs/":
    "elections.toml", "leader-change.toml", "lost-disk.toml", "minority.toml", "recovery.toml", "writes.toml");

struct Template {
    sources: [Copies; 2],
    /// What the adapter drives until it is edited.
    library: &'static str,
    /// The lines of each spec's `[adapter]`.
    adapter: &'static str,
    /// The workflow's step that installs the language, if the runner's own will not do.
    setup: &'static str,
}

const GO: Template = Template {
    sources: [
        copies!("adapters/etcd" as "":
            "go.mod", "go.sum", "main.go", "members.go", "messages.go", "reads.go", "storage.go"),
        copies!("adapters/go" as "kit/": "go.mod", "convert.go", "key.go", "kit.go", "serve.go"),
    ],
    library: "etcd's Raft",
    adapter: r#"command = ["go", "run", "."]"#,
    setup: "      - uses: actions/setup-go@v6\n        with:\n          go-version-file: go.mod\n",
};

const RUST: Template = Template {
    sources: [
        copies!("adapters/raft-rs" as "":
            "src/disk.rs", "src/key.rs", "src/main.rs", "src/messages.rs", "src/server.rs"),
        copies!("adapters/rust" as "kit/": "Cargo.toml", "src/lib.rs", "src/session.rs", "src/wire.rs"),
    ],
    library: "raft-rs",
    adapter: r#"command = ["cargo", "run", "--release", "--quiet"]"#,
    setup: "",
};

const PYTHON: Template = Template {
    sources: [
        copies!("adapters/python" as "": "adapter.py", "toy.py"),
        copies!("adapters/python" as "": "raftcheck_kit.py"),
    ],
    library: "a toy, toy.py",
    adapter: "command = [\"python3\", \"adapter.py\"]\noptions = { fixed = true }",
    setup: "",
};

/// Each file's name and text. The workflow installs raftcheck from `git`, or else from where a variable says.
pub fn files(language: Language, git: Option<&str>) -> Vec<(&'static str, String)> {
    let template = match language {
        Language::Go => GO,
        Language::Rust => RUST,
        Language::Python => PYTHON,
    };
    let sources = (template.sources.iter().copied().flatten())
        .map(|&(name, text)| (name, text.replace("=> ../go", "=> ./kit")));
    let specs = SUITE.iter().map(|&(name, text)| {
        let timeout = "timeout = 600 # The first reply may wait for a build.";
        (
            name,
            format!("{text}\n[adapter]\n{}\n{timeout}\n", template.adapter),
        )
    });
    // YAML reads a string in JSON. GitHub reads `${{` even there, and no address needs those characters.
    let address = git.map_or("${{ vars.RAFTCHECK_GIT }}".to_owned(), |address| {
        serde_json::Value::from(address.replace('{', "%7B")).to_string()
    });
    let workflow = include_str!("../../templates/adapter/workflow.yml")
        .replace("      # SETUP\n", template.setup)
        .replace("ADDRESS", &address);
    let readme =
        include_str!("../../templates/adapter/readme.md").replace("LIBRARY", template.library);
    let manifest = matches!(language, Language::Rust).then(|| {
        (
            "Cargo.toml",
            include_str!("../../templates/adapter/manifest.toml").to_owned(),
        )
    });
    let rest = [
        (".github/workflows/raftcheck.yml", workflow),
        ("README.md", readme),
        (
            ".gitignore",
            "/target\n/reports/latest\n__pycache__\n".to_owned(),
        ),
    ];
    sources.chain(specs).chain(manifest).chain(rest).collect()
}
