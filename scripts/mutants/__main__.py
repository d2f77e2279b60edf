"""Checks that the gate kills each mutant of the protocol, and notices each property left out.

It needs cargo-mutants. It fails if a mutant survives that harmless.toml does not explain, or if
reductions change a verdict.
"""

import argparse
import os
import sys
import tomllib
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from schemata import PROTOCOL, Mutant, build, list_mutants
from trial import Bench

ROOT = Path(__file__).resolve().parents[2]
HARMLESS: dict[str, str] = tomllib.loads(Path(__file__).with_name("harmless.toml").read_text())


def judge(bench: Bench, mutant: Mutant, *, cheap_only: bool) -> Counter[str]:
    killer, has_changed = bench.gate(mutant.number, cheap=True)
    if killer is None and mutant.name not in HARMLESS and not cheap_only:
        killer, _ = bench.gate(mutant.number, cheap=False)
    is_protocol = mutant.file.startswith(PROTOCOL)
    compared, disagreeing = bench.compare(mutant.number) if is_protocol else (0, [])
    if killer is not None and not is_protocol:
        fate = "property left out, and noticed"
    elif killer is not None:
        fate = "killed by an incomplete search" if killer.is_incomplete else "killed"
    elif mutant.name not in HARMLESS:
        fate = "SURVIVED"
    elif HARMLESS[mutant.name].startswith("Audited"):
        fate = "caught by an audit, with the same behaviour"
    elif HARMLESS[mutant.name].startswith("Same") and not has_changed:
        fate = "harmless, with the same behaviour"
    else:
        fate = "harmless, with other behaviour"
    counts = "state counts differ" if has_changed else "state counts are the same"
    note = killer.cause if killer else counts
    print(f"{fate}: {mutant.name} [line {mutant.line}]: {note}", flush=True)
    for spec in disagreeing:
        print(f"DISAGREEMENT: {mutant.name}: {spec}", flush=True)
    return Counter({fate: 1, "verdicts compared": compared, "DISAGREEMENT": len(disagreeing)})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shard", default="1/1", metavar="K/N", help="take one share of N")
    parser.add_argument("--cheap", action="store_true", help="leave out the gate's large specs")
    parser.add_argument("names", nargs="*", help="take only mutants with one of these in the name")
    args = parser.parse_args()
    shard, shards = map(int, args.shard.split("/"))
    if not 1 <= shard <= shards:
        parser.error("--shard K/N needs K from 1 to N")

    work = ROOT / "target/mutants"
    binary, mutants = build(ROOT, work, list_mutants(ROOT))
    bench = Bench(binary, work / "source")
    parts = [True] if args.cheap else [True, False]
    if any(bench.gate(0, cheap=cheap) != (None, False) for cheap in parts):
        sys.exit("With no mutant, the gate must pass and match its baseline.")
    stale = sorted(HARMLESS.keys() - {mutant.name for mutant in mutants})
    for name in stale:
        print(f"STALE: harmless.toml explains a mutant that is gone: {name}")
    chosen = [
        mutant
        for mutant in mutants[shard - 1 :: shards]
        if not args.names or any(name in mutant.name for name in args.names)
    ]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        fates = pool.map(lambda mutant: judge(bench, mutant, cheap_only=args.cheap), chosen)
        tally = sum(fates, Counter[str]())
    print("\n".join(f"{count:6} {fate}" for fate, count in tally.most_common()))
    return int(bool(stale or tally["SURVIVED"] or tally["DISAGREEMENT"]))


if __name__ == "__main__":
    sys.exit(main())
