"""Putting one mutant through the gate, and through searches with and without reductions."""

import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from schemata import VARIABLE

SMALL_SPECS = Path(__file__).with_name("small")

# Specs up to this many states come first.
CHEAP = 100_000

# For each spec, on one thread. The gate's largest takes under a tenth of this.
SECONDS = 90


@dataclass
class Killer:
    cause: str
    is_incomplete: bool = False


@dataclass
class Bench:
    binary: Path
    root: Path

    def check(self, mutant: int, seconds: int, *args: str) -> tuple[bool, list[dict[str, Any]]]:
        """Whether it passed, and its results. A handler that hangs is stopped too."""
        with tempfile.TemporaryDirectory() as out:
            limits = [
                "--threads=1",
                f"--timeout={seconds}s",
                "--max-memory=4GiB",
                "--no-checkpoint",
            ]
            try:
                done = subprocess.run(
                    [self.binary, "check", "--json", "--out", out, *limits, *args],
                    cwd=self.root,
                    env=os.environ | {VARIABLE: str(mutant), "GITHUB_ACTIONS": "false"},
                    capture_output=True,
                    timeout=10 + 6 * seconds,
                    check=False,
                )
            except subprocess.TimeoutExpired:
                return False, []
        return done.returncode == 0, [json.loads(line) for line in done.stdout.splitlines()]

    def gate(self, mutant: int, *, cheap: bool) -> tuple[Killer | None, bool]:
        """What kills it among the cheap specs or the others, and whether any state count moved."""
        baseline = json.loads((self.root / "reports/baseline.json").read_text())
        specs = baseline["specs"] = {
            name: entry
            for name, entry in baseline["specs"].items()
            if (entry["states"] <= CHEAP) == cheap
        }
        with tempfile.TemporaryDirectory() as folder:
            part = Path(folder, "baseline.json")
            part.write_text(json.dumps(baseline))
            flags = ["--fail-fast", "--baseline", str(part)]
            passed, results = self.check(mutant, SECONDS, *flags, *specs)
        if passed:
            return None, any(one["states"] != specs[one["spec"]]["states"] for one in results)
        if not results or results[-1].get("ok"):
            return Killer("a script, a hang or a crash"), True
        last = results[-1]
        return Killer(f"{last['spec']} ({last['verdict']})", last["verdict"] == "incomplete"), True

    def compare(self, mutant: int) -> tuple[int, list[str]]:
        """How many small specs end both with and without reductions, and those that disagree."""
        searches = (self.check(mutant, 1, str(SMALL_SPECS), *f)[1] for f in ([], ["--no-reduce"]))
        pairs = [
            (reduced["spec"], reduced["verdict"], plain["verdict"])
            for reduced, plain in zip(*searches, strict=False)
            if "incomplete" not in (reduced["verdict"], plain["verdict"])
        ]
        return len(pairs), [spec for spec, reduced, plain in pairs if reduced != plain]
