#!/usr/bin/env python3
"""Time argoplan beside kubectl on a real API server, and print the results as Markdown tables.

usage: scripts/devtools/benchmark/main.py [--binary PATH] [--applications N] [--offline-only]

It builds a release binary unless one is given, and starts a throwaway control plane.
Times are wall-clock medians of whole processes; only ratios from one run carry over to another machine.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from growth import CHANGES

SCRIPTS = Path(__file__).resolve().parents[2]
ARGO = "/apis/argoproj.io/v1alpha1/namespaces/argocd"
ADMISSION = "/apis/admissionregistration.k8s.io/v1"
COLLECTIONS = [
    f"{ADMISSION}/validatingadmissionpolicybindings",
    f"{ADMISSION}/validatingadmissionpolicies",
    f"{ARGO}/applications",
    f"{ARGO}/appprojects",
]
# The server takes about a second to start or stop enforcing a policy.
SETTLING_SECONDS = 3

Command = list[str | Path]


@dataclass
class Measure:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s"


def measure(command: Command, runs: int = 1, code: int = 0) -> Measure:
    """Run a command that must exit with `code`, and return its median time and its peak memory."""
    times, peak = [], 0
    for _ in range(runs):
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(process.pid, 0)
            times.append(time.perf_counter() - start)
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode != code:
                errors.seek(0)
                sys.exit(f"{command} ended with {process.returncode}: {errors.read().decode()[-2000:]}")
        peak = max(peak, usage.ru_maxrss)
    return Measure(statistics.median(times), peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def fleet(count: int, scratch: Path) -> Path:
    folder = scratch / f"fleet-{count}"
    if not folder.exists():
        subprocess.run([SCRIPTS / "devtools/benchmark/fleet.py", str(count), folder], check=True)
    return folder


def table(header: list[str], rows: list[list[str]]) -> None:
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |")
    print(flush=True)


def beside_kubectl(binary: Path, count: int, scratch: Path) -> None:
    """Each tool starts from an empty cluster, and then works on what it applied itself."""
    files = fleet(count, scratch)
    kubeconfig = os.environ["LAB_KUBECONFIG"]
    kubectl: Command = [os.environ["LAB_KUBECTL"], "--kubeconfig", kubeconfig]
    cluster: Command = ["--target", "kube", "--kubeconfig", kubeconfig]

    def empty_cluster() -> None:
        for collection in COLLECTIONS:
            measure([*kubectl, "delete", "--raw", collection])
        time.sleep(SETTLING_SECONDS)

    measure([*kubectl, "create", "-f", files / "policies"])
    time.sleep(SETTLING_SECONDS)
    their_verdicts = measure([*kubectl, "create", "--dry-run=server", "-R", "-f", files / "apps"])
    empty_cluster()
    # Policies first, so that both tools' Applications go through admission.
    in_order: Command = [part for name in ("policies", "projects", "apps") for part in ("-f", files / name)]
    their_first = measure([*kubectl, "apply", "--server-side", "-R", *in_order])
    their_again = measure([*kubectl, "apply", "--server-side", "-R", *in_order])
    their_diff = measure([*kubectl, "diff", "--server-side", "--force-conflicts", "-R", *in_order])
    empty_cluster()

    our_first = measure([binary, "apply", *cluster, "-f", files])
    time.sleep(SETTLING_SECONDS)
    kinds = "applications,appprojects,validatingadmissionpolicies,validatingadmissionpolicybindings"
    their_export = measure([*kubectl, "get", kinds, "-o", "yaml"], 5)
    floor = measure([*kubectl, "get", "--raw", f"{ARGO}/applications"], 9)

    def row(job: str, ours: Measure, command: str, theirs: Measure, to_floor: bool = False) -> list[str]:
        lists = f"{ours.seconds / floor.seconds:.2f}×" if to_floor else ""
        return [job, str(ours), f"`{command}`", str(theirs), f"{theirs.seconds / ours.seconds:.1f}×", lists]

    def ours(*arguments: str | Path) -> Measure:
        return measure([binary, *arguments, *cluster], 9)

    diff_command = "diff --server-side --force-conflicts"
    table(
        [f"{count:,} Applications", "argoplan", "kubectl", "Time", "Speed-up", f"Against one raw list ({floor})"],
        [
            row("`validate`", ours("validate", "-f", files), "create --dry-run=server", their_verdicts),
            row("unchanged `diff`", ours("diff", "-f", files), diff_command, their_diff, True),
            row("unchanged `apply`", ours("apply", "-f", files), "apply --server-side", their_again, True),
            row("first `apply`, dry runs included", our_first, "apply --server-side", their_first),
            row("`export`", ours("export"), "get -o yaml", their_export, True),
        ],
    )


def offline(binary: Path, count: int, scratch: Path) -> None:
    rows, previous = [], None
    for size in (count, count * 10, count * 100):
        files, store = fleet(size, scratch), f"local:{scratch / f'store-{size}'}"
        measure([binary, "apply", "--target", store, "-f", files, "-o", "json"])
        runs = 9 if size <= count * 10 else 5
        now = [measure([binary, command, "--target", store, "-f", files], runs) for command in ("validate", "diff")]
        row = [f"{size:,}"]
        for index, result in enumerate(now):
            growth = f" ({result.seconds / previous[index].seconds:.1f}×)" if previous else ""
            row += [f"{result}{growth}", f"{result.megabytes:.0f} MB"]
        rows.append(row)
        previous = now
    table(["Applications", "`validate`", "Peak memory", "local `diff`", "Peak memory"], rows)

    files = fleet(count, scratch)
    small = {"Application": next((files / "apps").glob("*/*.yaml")), "policy": files / "policies/rule-00.yaml"}
    rows = [[f"one {name}", str(measure([binary, "validate", "-f", file], 101))] for name, file in small.items()]
    table(["`validate` of one small file", "Time"], rows)


def growth(binary: Path, count: int, scratch: Path) -> None:
    rows = []
    for name, change in CHANGES.items():
        small, large = (
            measure([binary, *change(size).write(scratch / f"{change.__name__}-{size}")], 5, code=1)
            for size in (count, count * 10)
        )
        rows.append([name, str(small), str(large), f"{large.seconds / small.seconds:.1f}×"])
    table(["`diff --against` of", f"{count:,} objects", f"{count * 10:,}", "Growth"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--binary", type=Path)
    parser.add_argument("--applications", type=int, default=1000)
    parser.add_argument("--offline-only", action="store_true", help="skip the cluster and kubectl")
    parser.add_argument("--on-cluster", type=Path, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.binary is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=SCRIPTS.parent, check=True)
    binary = (options.binary or SCRIPTS.parent / "target/release/argoplan").resolve()

    if options.on_cluster:
        beside_kubectl(binary, options.applications, options.on_cluster)
        return
    with tempfile.TemporaryDirectory() as scratch:
        if not options.offline_only:
            again = ["--binary", str(binary), "--applications", str(options.applications), "--on-cluster", scratch]
            subprocess.run([SCRIPTS / "with-cluster", sys.executable, __file__, *again], check=True)
        offline(binary, options.applications, Path(scratch))
        growth(binary, options.applications, Path(scratch))


if __name__ == "__main__":
    main()
