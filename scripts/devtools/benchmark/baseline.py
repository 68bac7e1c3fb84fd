"""Measures every job with two argoplan binaries in turn, so that a change in the machine's load affects both."""

import resource
from collections.abc import Callable
from pathlib import Path
from statistics import median

from devtools.benchmark.growth import CHANGES
from devtools.benchmark.jobs import Job, Jobs, empty_cluster, wait_for_policies
from devtools.benchmark.measure import MAXRSS_PER_MEGABYTE, Measurement, print_row, print_table
from devtools.lab import control_plane

# A job is repeated until both binaries together have run it for this long, so short jobs get many runs.
SECONDS_PER_JOB = 3.5
MIN_RUNS, MAX_RUNS = 2, 101


def memory_cells(old: float, new: float) -> list[str]:
    """A child's peak memory is reported as at least its parent's, so a figure that low is only an upper bound."""
    floor = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / MAXRSS_PER_MEGABYTE + 1
    cells = [f"{peak:.0f} MB" if peak > floor else f"under {floor:.0f} MB" for peak in (old, new)]
    return [*cells, f"{new / old:.2f}×" if min(old, new) > floor else ""]


def compare(baseline: Path, binary: Path, jobs: Jobs, offline_only: bool) -> None:
    def row(job: Job, context: str, prepare: Callable[[], None] = lambda: None) -> None:
        samples: tuple[list[Measurement], list[Measurement]] = [], []
        runs, seconds = 0, 0.0
        while runs < MIN_RUNS or (runs < MAX_RUNS and seconds < SECONDS_PER_JOB and job.runs > 1):
            # Each binary goes first in every other pair.
            for side in (runs % 2, 1 - runs % 2):
                prepare()
                samples[side].append(job.measure((baseline, binary)[side], runs=1))
                seconds += samples[side][-1].seconds
            runs += 1
        old, new = (Measurement(*map(median, zip(*side, strict=True))) for side in samples)
        times = [str(old), str(new), f"{new.seconds / old.seconds:.2f}×"]
        print_row(f"{job.name}, {context}", str(runs), *times, *memory_cells(old.megabytes, new.megabytes))

    print_table(["Job", "Runs", "Baseline time", "Time", "Ratio", "Baseline memory", "Memory", "Ratio"], [])
    if not offline_only:
        with control_plane.running() as kubeconfig:
            first_apply, *others = jobs.on_cluster(kubeconfig)
            context = f"{jobs.count:,} Applications on a cluster"
            row(first_apply, context, prepare=lambda: empty_cluster(kubeconfig))
            wait_for_policies()
            for job in others:
                row(job, context)
    for size in jobs.fleet_sizes:
        for job in jobs.on_local_store(size, baseline):
            row(job, f"{size:,} Applications")
    for job in jobs.small_files():
        row(job, "`validate`")
    for name in CHANGES:
        for size in jobs.change_sizes:
            row(jobs.change(name, size), f"{size:,} objects")
