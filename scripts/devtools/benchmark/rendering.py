"""Times `diff --base HEAD~1` beside the helm and kustomize commands that render each Application once."""

import json
import os
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

from devtools.benchmark import monorepo
from devtools.benchmark.measure import Command, Measurement, measure, median, print_ratios

COLD_RUNS = 3
WARM_RUNS = 15
# The exit code of a diff that finds changes.
CHANGES = 1


def time_tools(commands: list[list[str]]) -> Measurement:
    """Runs the commands on all cores. The memory is that of the largest one."""
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    start = time.perf_counter()
    with ThreadPoolExecutor(cores) as pool:
        results = list(pool.map(lambda command: measure([*command]), commands))
    return Measurement(time.perf_counter() - start, max(result.megabytes for result in results))


def check_answer(diff: Command, count: int) -> None:
    """A run that renders nothing would be fast too. This also fills the cache."""
    done = subprocess.run([*diff, "-o", "json"], stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if done.returncode != CHANGES:
        sys.exit(f"argoplan diff exited with {done.returncode}: {done.stdout[:2000]}{done.stderr[-2000:]}")
    report = json.loads(done.stdout)
    changed = [workload["application"]["name"] for workload in report["workloads"]]
    if report["coverage"]["rendered"] != count + 1 or changed != ["service-00000"]:
        sys.exit(f"argoplan rendered {report['coverage']['rendered']} of {count + 1}, and these changed: {changed[:5]}")


def run(binary: Path, count: int, scratch: Path) -> None:
    diff: Command = [binary, "diff", "--base", "HEAD~1"]
    cache = scratch / "cache"
    os.environ["XDG_CACHE_HOME"] = str(cache)

    commands = monorepo.write(count, scratch / "small")
    with chdir(scratch / "small"):
        check_answer(diff, count)
        warm = measure(diff, WARM_RUNS, CHANGES)
        # The two take turns, so that a busy machine slows both alike.
        tool_runs, cold_runs = [], []
        for _ in range(COLD_RUNS):
            tool_runs.append(time_tools(commands))
            shutil.rmtree(cache)
            cold_runs.append(measure(diff, code=CHANGES))
    tools, cold = median(tool_runs), median(cold_runs)

    monorepo.write(count * 10, scratch / "large")
    with chdir(scratch / "large"):
        check_answer(diff, count * 10)
        large = measure(diff, WARM_RUNS, CHANGES)

    rows = [
        (f"helm and kustomize alone, {count:,} Applications", tools, ""),
        (f"{count:,} Applications, empty cache", cold, f"{cold.seconds / tools.seconds:.2f}× the tools' time"),
        ("The same, warm", warm, f"{tools.seconds / warm.seconds:.0f}× as fast as the tools"),
        (f"{count * 10:,} Applications, warm", large, f"{large.seconds / warm.seconds:.1f}× the time of {count:,}"),
    ]
    print_ratios("`diff --base HEAD~1`, one image changed", rows)
