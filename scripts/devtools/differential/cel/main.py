"""Compare argoplan with a real kube-apiserver on generated expressions, costs and requests.

    scripts/with-cluster python3 scripts/devtools/differential/cel/main.py --binary target/debug/argoplan [--seed N] [--count N]

Of COUNT cases, 82% are expressions, 3% exact costs and 15% requests to generated policies.
Exits 0 if every answer agrees, and 1 if not.
"""

import argparse
import json
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import expressions
import scenarios
from comparison import Comparison

from admission import COLLECTIONS, POLICY, Argoplan, Server

SHARES = {"expressions": 82, "costs": 3, "requests": 15}
ROUND = {"expressions": 750, "costs": 50, "requests": 40}


def rounds(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def compare(part: str, options: argparse.Namespace) -> Comparison:
    comparison = Comparison(Argoplan(options.binary), connect())
    rng = random.Random(f"{part} {options.seed}")
    count = options.count if options.only else options.count * SHARES[part] // 100
    if options.ask:
        texts = [line for line in options.ask.read_text(encoding="utf-8").split("\n") if line]
        if part == "costs":
            comparison.costs(texts)
        else:
            comparison.one_by_one(comparison.compilable(texts))
    elif part == "requests":
        policies = scenarios.Generator(rng)
        for numbers in rounds(count // scenarios.REQUESTS_PER_SCENARIO, ROUND[part]):
            comparison.admission([policies.scenario(f"policy-{number}") for number in numbers])
    else:
        check, generator = comparison.costs if part == "costs" else comparison.expressions, expressions.Generator(rng)
        for numbers in rounds(count, ROUND[part]):
            check([generator.expression(well_typed=part == "costs") for _ in numbers])
    return comparison


def connect() -> Server:
    return Server(Path(os.environ["LAB_KUBECONFIG"]))


def record(comparisons: list[Comparison], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in comparisons[0].records:
        cases = [case for comparison in comparisons for case in comparison.records[name]]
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
    if connect().must("GET", COLLECTIONS[POLICY])["items"]:
        sys.exit("the cluster has policies already; use an empty one")

    # The parts run side by side, since the policies of each match only its own requests.
    parts = [options.only or "expressions"] if options.only or options.ask else list(SHARES)
    with ThreadPoolExecutor(len(parts)) as pool:
        comparisons = list(pool.map(lambda part: compare(part, options), parts))
    if options.record:
        record(comparisons, options.record)
    for comparison in comparisons:
        print("\n".join(f"{count:7} {kind}" for kind, count in sorted(comparison.counts.items())))
    return 1 if any(comparison.disagreements for comparison in comparisons) else 0


if __name__ == "__main__":
    sys.exit(main())
