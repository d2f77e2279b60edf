"""Compiling every mutant into one binary, where an environment variable picks which is in force.

cargo-mutants would build each apart, and a build takes a hundred times as long as most take to fail.
"""

import json
import shutil
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

VARIABLE = "RAFTCHECK_MUTANT"
PROTOCOL = ("model/protocol/src/", "model/properties/src/state_machine.rs")
# These files of the protocol's crate only fit it to its surroundings.
FITTINGS = {"actor", "details", "hints", "observe", "replica", "setup"}
PROPERTIES = [
    "model/properties/src/safety/",
    "model/properties/src/liveness/progress/mod.rs",
    "model/properties/src/liveness/split_votes.rs",
    "model/properties/src/liveness/stability.rs",
]
SWITCH = f"""
static MUTANT: std::sync::LazyLock<u32> =
    std::sync::LazyLock::new(|| std::env::var("{VARIABLE}").map_or(0, |id| id.parse().unwrap()));
"""


@dataclass(frozen=True)
class Mutant:
    number: int
    name: str
    """It has no line number, so that it outlives edits elsewhere in the file."""
    file: str
    line: int
    body: tuple[int, int]
    """Where its function's body starts and ends in the file."""
    mutated: str


def offset(text: str, place: dict[str, int]) -> int:
    lines = text.splitlines(keepends=True)
    return sum(map(len, lines[: place["line"] - 1])) + place["column"] - 1


def body_start(text: str, end: int) -> int:
    depth = 0
    for place in reversed(range(end)):
        depth += {"}": 1, "{": -1}.get(text[place], 0)
        if depth == 0:
            return place
    raise ValueError("a function's braces do not match")


def is_wanted(listed: dict[str, Any]) -> bool:
    """Any change to the protocol, and each property with its check left out."""
    if listed["function"] is None:
        return False
    is_check = listed["replacement"] == "Ok(())" and listed["file"].startswith(tuple(PROPERTIES))
    is_raft = listed["file"].startswith(PROTOCOL) and Path(listed["file"]).stem not in FITTINGS
    return bool(is_check or is_raft)


def list_mutants(root: Path) -> list[Mutant]:
    command = ["cargo", "mutants", "--workspace", "--list", "--json", "--file", "model/**"]
    listing = json.loads(subprocess.check_output(command, cwd=root))
    mutants = []
    repeats: Counter[str] = Counter()
    for number, listed in enumerate(filter(is_wanted, listing), start=1):
        text = (root / listed["file"]).read_text()
        end = offset(text, listed["function"]["span"]["end"])
        start = body_start(text, end)
        first, last = (offset(text, listed["span"][side]) for side in ("start", "end"))
        name = f"{Path(listed['file']).stem}: {listed['name'].split(': ', 1)[1]}"
        repeats[name] += 1
        if repeats[name] > 1:
            name += f" ({repeats[name]})"
        mutated = text[start:first] + listed["replacement"] + text[last:end]
        line = listed["span"]["start"]["line"]
        mutants.append(Mutant(number, name, listed["file"], line, (start, end), mutated))
    return mutants


def weave(text: str, mutants: list[Mutant]) -> tuple[str, dict[int, Mutant]]:
    """The file with a match in place of each body, and the mutant that each line belongs to."""
    bodies = defaultdict(list)
    for mutant in mutants:
        bodies[mutant.body].append(mutant)
    woven, done = "", 0
    owners: dict[int, Mutant] = {}
    for (start, end), rivals in sorted(bodies.items()):
        woven += text[done:start] + "{ match *crate::MUTANT {\n"
        for mutant in rivals:
            first = woven.count("\n") + 1
            woven += f"{mutant.number} => {mutant.mutated}\n"
            owners |= dict.fromkeys(range(first, woven.count("\n") + 1), mutant)
        woven += f"_ => {text[start:end]} }} }}"
        done = end
    return woven + text[done:], owners


def build(root: Path, work: Path, mutants: list[Mutant]) -> tuple[Path, list[Mutant]]:
    """Builds a copy of `root` under `work`. Gives the binary, and the mutants that compile."""
    copy = work / "source"
    skipped = shutil.ignore_patterns("target", "node_modules", ".git", "latest")
    shutil.rmtree(copy, ignore_errors=True)
    shutil.copytree(root, copy, ignore=skipped)
    for crate in ("protocol", "properties"):
        library = copy / f"model/{crate}/src/lib.rs"
        library.write_text("#![allow(warnings)]\n" + library.read_text() + SWITCH)
    target = ["--target-dir", str(work / "target")]
    files = {mutant.file for mutant in mutants}
    while True:
        owners = {}
        for file in files:
            own = [mutant for mutant in mutants if mutant.file == file]
            woven, owners[file] = weave((root / file).read_text(), own)
            (copy / file).write_text(woven)
        command = ["cargo", "check", "-qp", "raftcheck-raft", "--message-format=json", *target]
        checked = subprocess.run(command, cwd=copy, capture_output=True, check=False)
        if checked.returncode == 0:
            break
        messages = (json.loads(line).get("message") for line in checked.stdout.splitlines())
        errors = [message for message in messages if message and message["level"] == "error"]
        spans = (span for error in errors for span in error["spans"] if span["is_primary"])
        unviable = {owners.get(span["file_name"], {}).get(span["line_start"]) for span in spans}
        if unviable <= {None}:
            raise SystemExit("".join(e["rendered"] for e in errors) + checked.stderr.decode())
        mutants = [mutant for mutant in mutants if mutant not in unviable]
    subprocess.run(["cargo", "build", "-qrp", "raftcheck", *target], cwd=copy, check=True)
    return work / "target/release/raftcheck", mutants
