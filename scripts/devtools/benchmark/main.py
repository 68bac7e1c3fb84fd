"""Times argoplan beside kubectl on a temporary control plane, and prints the results as Markdown tables.

With --rendering, it times `diff --base` beside helm and kustomize instead. With --workloads, it times
`validate` of Deployments beside that of Applications.

Times are wall-clock medians of whole processes; only ratios from one run carry over to another machine.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from devtools import ROOT, argument_parser
from devtools.benchmark import baseline, rendering, workloads
from devtools.benchmark.growth import CHANGES
from devtools.benchmark.jobs import Job, Jobs, empty_cluster, wait_for_policies
from devtools.benchmark.measure import Command, Measurement, measure, print_table
from devtools.lab import control_plane
from devtools.lab.client import collection


def beside_kubectl(binary: Path, jobs: Jobs, kubeconfig: Path) -> None:
    """Each tool starts from an empty cluster, and then works on what it applied itself."""
    files = jobs.fleet(jobs.count)

    def kubectl(command: str, *arguments: str | Path, runs: int = 1) -> tuple[str, Measurement]:
        return command, measure([control_plane.KUBECTL, "--kubeconfig", kubeconfig, *command.split(), *arguments], runs)

    kubectl("create", "-f", files / "policies")
    wait_for_policies()
    their_validate = kubectl("create --dry-run=server", "-R", "-f", files / "apps")
    empty_cluster(kubeconfig)
    # Policies go first, so that both tools' Applications go through admission.
    in_order: Command = [part for name in ("policies", "projects", "apps") for part in ("-f", files / name)]
    their_first_apply = kubectl("apply --server-side", "-R", *in_order)
    their_apply = kubectl("apply --server-side", "-R", *in_order)
    their_diff = kubectl("diff --server-side --force-conflicts", "-R", *in_order)
    empty_cluster(kubeconfig)

    first_apply, validate, diff, apply, export = jobs.on_cluster(kubeconfig)
    our_first_apply = first_apply.measure(binary)
    wait_for_policies()
    kinds = "applications,appprojects,validatingadmissionpolicies,validatingadmissionpolicybindings"
    their_export = kubectl("get -o yaml", kinds, runs=5)
    _, raw_list = kubectl("get --raw", collection("Application"), runs=9)

    def row(job: Job, command: str, theirs: Measurement) -> list[str]:
        ours = our_first_apply if job is first_apply else job.measure(binary)
        lists = f"{ours.seconds / raw_list.seconds:.2f}×" if job in (diff, apply, export) else ""
        return [job.name, str(ours), f"`{command}`", str(theirs), f"{theirs.seconds / ours.seconds:.1f}×", lists]

    header = [f"{jobs.count:,} Applications", "argoplan", "kubectl", "Time", "Speed-up"]
    rows = [row(validate, *their_validate), row(diff, *their_diff), row(apply, *their_apply)]
    rows += [row(first_apply, *their_first_apply), row(export, *their_export)]
    print_table([*header, f"Against one raw list ({raw_list})"], rows)


def offline(binary: Path, jobs: Jobs) -> None:
    rows, previous = [], None
    for size in jobs.fleet_sizes:
        results = [job.measure(binary) for job in jobs.on_local_store(size, binary)]
        row = [f"{size:,}"]
        for index, result in enumerate(results):
            growth = f" ({result.seconds / previous[index].seconds:.1f}×)" if previous else ""
            row += [f"{result}{growth}", f"{result.megabytes:.0f} MB"]
        rows.append(row)
        previous = results
    print_table(["Applications", "`validate`", "Peak memory", "local `diff`", "Peak memory"], rows)

    rows = [[job.name, str(job.measure(binary))] for job in jobs.small_files()]
    print_table(["`validate` of one small file", "Time"], rows)

    rows = []
    for name in CHANGES:
        small, large = (jobs.change(name, size).measure(binary) for size in jobs.change_sizes)
        rows.append([name, str(small), str(large), f"{large.seconds / small.seconds:.1f}×"])
    print_table(["`diff --against` of", f"{jobs.count:,} objects", f"{jobs.count * 10:,}", "Growth"], rows)


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--binary", type=Path, help="the argoplan binary to measure (default: build a release binary)")
    parser.add_argument("--baseline", type=Path, metavar="BINARY", help="compare with this argoplan, not with kubectl")
    parser.add_argument("--applications", type=int, help="the smallest size (default: 1000; 300 with --rendering)")
    parser.add_argument("--rendering", action="store_true", help="time rendering; needs helm and kustomize on PATH")
    parser.add_argument("--workloads", action="store_true", help="time the judging of ten times that many Deployments")
    parser.add_argument("--offline-only", action="store_true", help="skip the cluster and kubectl")
    options = parser.parse_args()
    if sum(map(bool, (options.rendering, options.workloads, options.baseline))) > 1:
        parser.error("give only one of --rendering, --workloads and --baseline")
    if options.rendering and not (shutil.which("helm") and shutil.which("kustomize")):
        parser.error("helm and kustomize are not on PATH; run `scripts/with-tools scripts/benchmark --rendering`")
    for path in (options.binary, options.baseline):
        if path and not path.is_file():
            parser.error(f"{path} is not a file")
    if options.binary is None:
        subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    binary = (options.binary or ROOT / "target/release/argoplan").resolve()

    with tempfile.TemporaryDirectory() as scratch:
        if options.rendering:
            rendering.run(binary, options.applications or 300, Path(scratch))
            return
        if options.workloads:
            workloads.run(binary, (options.applications or 1000) * 10, Path(scratch))
            return
        jobs = Jobs(options.applications or 1000, Path(scratch))
        if options.baseline:
            baseline.compare(options.baseline.resolve(), binary, jobs, options.offline_only)
            return
        if not options.offline_only:
            with control_plane.running() as kubeconfig:
                beside_kubectl(binary, jobs, kubeconfig)
        offline(binary, jobs)
