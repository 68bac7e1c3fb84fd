"""Compare argoplan with a real kube-apiserver on generated expressions, costs and requests.

    scripts/with-cluster python3 scripts/differential --binary target/debug/argoplan [--seed N] [--count N]

Of COUNT cases, 75% are expressions, 5% exact costs and 20% requests to generated policies.
Exits 0 if every answer agrees, and 1 if not.
"""

import argparse
import json
import os
import random
import sys
from pathlib import Path

import expressions
import scenarios
from cluster import COLLECTIONS, POLICY, Argoplan, Server
from comparison import Comparison

SHARES = {"expressions": 75, "costs": 5, "requests": 20}
ROUND = {"expressions": 750, "costs": 100, "requests": 40}


def rounds(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def compare(comparison: Comparison, part: str, options: argparse.Namespace) -> None:
    rng = random.Random(f"{part} {options.seed}")
    count = options.count if options.only else options.count * SHARES[part] // 100
    if part == "requests":
        policies = scenarios.Generator(rng)
        for numbers in rounds(count // scenarios.REQUESTS_PER_SCENARIO, ROUND[part]):
            comparison.admission([policies.scenario(f"policy-{number}") for number in numbers])
        return
    check = comparison.costs if part == "costs" else comparison.expressions
    generator = expressions.Generator(rng)
    for numbers in rounds(count, ROUND[part]):
        check([generator.expression(well_typed=part == "costs") for _ in numbers])


def record(comparison: Comparison, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, cases in comparison.records.items():
        lines = [json.dumps(case, ensure_ascii=False, separators=(",", ":")) + "\n" for case in cases]
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path, required=True)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--only", choices=SHARES, help="make all cases of this kind")
    parser.add_argument("--ask", type=Path, metavar="FILE", help="compare these expressions, one a line, instead")
    parser.add_argument("--record", type=Path, metavar="DIR", help="write the server's answers as recorded cases")
    options = parser.parse_args()
    if "LAB_KUBECONFIG" not in os.environ:
        parser.error("LAB_KUBECONFIG is not set; run this under scripts/with-cluster")
    comparison = Comparison(Argoplan(options.binary), Server(Path(os.environ["LAB_KUBECONFIG"])))
    if comparison.server.must("GET", COLLECTIONS[POLICY])["items"]:
        sys.exit("the cluster has policies already; use an empty one")

    if options.ask:
        texts = [line for line in options.ask.read_text(encoding="utf-8").split("\n") if line]
        if options.only == "costs":
            comparison.costs(texts)
        else:
            comparison.one_by_one(comparison.compilable(texts))
    else:
        for part in [options.only] if options.only else SHARES:
            compare(comparison, part, options)
    if options.record:
        record(comparison, options.record)
    print("\n".join(f"{count:7} {kind}" for kind, count in sorted(comparison.counts.items())))
    return 1 if comparison.disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
