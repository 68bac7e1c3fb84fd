"""The argoplan commands that the benchmark measures, and the files that they read."""

import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from devtools.benchmark.fleet import write_fleet
from devtools.benchmark.growth import CHANGES
from devtools.benchmark.measure import Command, Measurement, measure
from devtools.lab.client import BINDING, POLICY, Client, collection


class Job(NamedTuple):
    name: str
    arguments: Command
    runs: int
    code: int = 0

    def measure(self, binary: Path, runs: int | None = None) -> Measurement:
        return measure([binary, *self.arguments], runs or self.runs, self.code)


def wait_for_policies() -> None:
    """The server takes about a second to start or stop enforcing a policy."""
    time.sleep(3)


def empty_cluster(kubeconfig: Path) -> None:
    client = Client(kubeconfig)
    for kind in (BINDING, POLICY, "Application", "AppProject"):
        client.check_call("DELETE", collection(kind))
    wait_for_policies()


def write_change(name: str, size: int, folder: Path) -> Command:
    return CHANGES[name](size).write(folder)


class Jobs:
    """Writes the input of each job under `scratch`. `count` is the smallest number of Applications."""

    def __init__(self, count: int, scratch: Path) -> None:
        self.count, self.scratch = count, scratch
        self.fleet_sizes = (count, count * 10, count * 100)
        self.change_sizes = (count, count * 10)

    def fleet(self, size: int) -> Path:
        folder = self.scratch / f"fleet-{size}"
        if not folder.exists():
            write_fleet(size, folder)
        return folder

    def on_cluster(self, kubeconfig: Path) -> list[Job]:
        """The first job needs an empty cluster. The others need the objects that it applied."""
        target: Command = ["--target", "kube", "--kubeconfig", kubeconfig]
        files: Command = ["-f", self.fleet(self.count), *target]
        return [
            Job("first `apply`, dry runs included", ["apply", *files], 1),
            Job("`validate`", ["validate", *files], 9),
            Job("unchanged `diff`", ["diff", *files], 9),
            Job("unchanged `apply`", ["apply", *files], 9),
            Job("`export`", ["export", *target], 9),
        ]

    def on_local_store(self, size: int, binary: Path) -> list[Job]:
        """Fills the store with `binary` first."""
        files: Command = ["--target", f"local:{self.scratch}/store-{size}", "-f", self.fleet(size)]
        measure([binary, "apply", *files, "-o", "json"])
        runs = 9 if size <= self.count * 10 else 5
        return [Job("`validate`", ["validate", *files], runs), Job("local `diff`", ["diff", *files], runs)]

    def small_files(self) -> list[Job]:
        paths = {"one Application": "apps/team-000/service-000000.yaml", "one policy": "policies/rule-00.yaml"}
        return [Job(name, ["validate", "-f", self.fleet(self.count) / path], 101) for name, path in paths.items()]

    def change(self, name: str, size: int) -> Job:
        # A child's peak memory is reported as at least its parent's, so large inputs are built in another process.
        with ProcessPoolExecutor(1) as pool:
            folder = self.scratch / f"{CHANGES[name].__name__}-{size}"
            return Job(name, pool.submit(write_change, name, size, folder).result(), 5, code=1)
