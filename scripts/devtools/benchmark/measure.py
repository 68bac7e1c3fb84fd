"""Measures the wall-clock time and peak memory of a process, and prints tables."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

Command = list[str | Path]
# `ru_maxrss` is in bytes on macOS, and in KiB on Linux.
MAXRSS_PER_MEGABYTE = 1e6 if sys.platform == "darwin" else 1e6 / 1024


class Measurement(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds * 1000:.1f} ms" if self.seconds < 0.1 else f"{self.seconds:.2f} s"


def measure(command: Command, runs: int = 1, code: int = 0) -> Measurement:
    """Runs a command that must exit with `code`, and returns its median time and its peak memory."""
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
                sys.exit(f"{command} exited with {process.returncode}: {errors.read().decode()[-2000:]}")
        peak = max(peak, usage.ru_maxrss)
    return Measurement(statistics.median(times), peak / MAXRSS_PER_MEGABYTE)


def median(results: Sequence[Measurement]) -> Measurement:
    seconds = statistics.median(result.seconds for result in results)
    return Measurement(seconds, max(result.megabytes for result in results))


def print_ratios(title: str, rows: list[tuple[str, Measurement, str]]) -> None:
    cells = [[name, str(result), ratio, f"{result.megabytes:.0f} MB"] for name, result, ratio in rows]
    print_table([title, "Time", "Ratio", "Peak memory"], cells)


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_table(header: list[str], rows: list[list[str]]) -> None:
    print()
    for row in [header, ["---"] * len(header), *rows]:
        print_row(*row)
