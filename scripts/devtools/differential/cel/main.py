"""Compares argoplan with a real kube-apiserver on generated expressions, costs and requests.

    scripts/with-cluster scripts/cel-differential --binary target/debug/argoplan [--seed N] [--count N]

Of COUNT cases, 82% are expressions, 3% exact costs and 15% requests to generated policies.
argoplan gets the server's version as --kube-version. KUBE_LAB_VERSION chooses the server.
Exits 0 if every answer agrees, and 1 if not.
"""

import argparse
import json
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from devtools.differential import differential_parser, lab_kubeconfig
from devtools.differential.cel import expressions, scenarios
from devtools.differential.cel.admission import Argoplan, RolledBackServer, Server
from devtools.differential.cel.comparison import Comparison
from devtools.lab.client import POLICY, collection

PERCENTAGES = {"expressions": 82, "costs": 3, "requests": 15}
ROUND_SIZES = {"expressions": 750, "costs": 50, "requests": 40}


def rounds(total: int, size: int) -> list[range]:
    return [range(start, min(start + size, total)) for start in range(0, total, size)]


def compare(part: str, options: argparse.Namespace) -> Comparison:
    server = (RolledBackServer if options.next_version else Server)(lab_kubeconfig())
    comparison = Comparison(Argoplan(options.binary, server.kube_version()), server)
    rng = random.Random(f"{part} {options.seed}")
    count = options.count if options.only else options.count * PERCENTAGES[part] // 100
    if options.ask:
        texts = [line for line in options.ask.read_text(encoding="utf-8").split("\n") if line]
        if part == "costs":
            comparison.costs(texts)
        else:
            comparison.one_by_one(comparison.compilable(texts))
    elif part == "requests":
        policies = scenarios.Generator(rng)
        for numbers in rounds(count // scenarios.REQUESTS_PER_SCENARIO, ROUND_SIZES[part]):
            comparison.admission([policies.scenario(f"policy-{number}") for number in numbers])
    else:
        check, generator = comparison.costs if part == "costs" else comparison.expressions, expressions.Generator(rng)
        for numbers in rounds(count, ROUND_SIZES[part]):
            check([generator.expression(well_typed=part == "costs") for _ in numbers])
    return comparison


def record(comparisons: list[Comparison], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name in comparisons[0].records:
        cases = [case for comparison in comparisons for case in comparison.records[name]]
        lines = [json.dumps(case, ensure_ascii=False, separators=(",", ":")) + "\n" for case in cases]
        (folder / f"{name}.jsonl").write_text("".join(lines), encoding="utf-8")


def main() -> None:
    parser = differential_parser(__doc__, count=1000)
    parser.add_argument("--only", choices=PERCENTAGES, help="make all cases of this kind")
    parser.add_argument("--ask", type=Path, metavar="FILE", help="compare these expressions, one a line, instead")
    parser.add_argument("--record", type=Path, metavar="DIR", help="write the server's answers as recorded cases")
    parser.add_argument("--next-version", action="store_true", help="compare the CEL of the version after the server's")
    options = parser.parse_args()
    if Server(lab_kubeconfig()).check_call("GET", collection(POLICY)).get("items"):
        sys.exit("the cluster has policies already; use an empty one")

    # The parts run side by side, since the policies of each match only its own requests.
    parts = [options.only or "expressions"] if options.only or options.ask else list(PERCENTAGES)
    with ThreadPoolExecutor(len(parts)) as pool:
        comparisons = list(pool.map(lambda part: compare(part, options), parts))
    if options.record:
        record(comparisons, options.record)
    for comparison in comparisons:
        print("\n".join(f"{count:7} {kind}" for kind, count in sorted(comparison.counts.items())))
    sys.exit(1 if any(comparison.disagreements for comparison in comparisons) else 0)
