"""Asks a running ApplicationSet controller what it makes of many sets."""

import json
import re
import sys
import time
from collections import defaultdict, deque
from pathlib import Path

from devtools import Json
from devtools.differential.appsets.world import REPOSITORY, World
from devtools.lab import processes
from devtools.lab.argocd import APPSET_CONTROLLER, ArgoLab
from devtools.lab.client import Client, collection, path_of

# How many sets wait for the controller at a time.
WINDOW = 20
PATIENCE_SECONDS = 180
SERVER_FIELDS = ("creationTimestamp", "generation", "managedFields", "ownerReferences", "resourceVersion", "uid")
PANIC = re.compile(r"Recovered from (panic: .*?)\\n.* applicationset=argocd/(\S+)$", re.MULTILINE)


def respell(value: Json, old: str, new: str) -> Json:
    return dict(json.loads(json.dumps(value).replace(old, new)))


def manifest(stored: Json) -> Json:
    """An Application without what the server and the owner add."""
    metadata = {key: value for key, value in stored["metadata"].items() if key not in SERVER_FIELDS}
    return {key: value for key, value in stored.items() if key != "status"} | {"metadata": metadata}


class Controller:
    """The lab must run no application controller, so that nothing acts on the generated Applications."""

    def __init__(self, lab: ArgoLab) -> None:
        self.lab, self.client = lab, Client(lab.kubeconfig)
        self.panics: dict[str, str] = {}
        self.log_offset = 0

    def answers(self, world: World, checkout: Path, sets: list[Json]) -> dict[str, Json]:
        """For each set's name, `{"applications": [...]}` or `{"error": MESSAGE}`."""
        url = self.lab.publish(checkout.name, checkout)
        with self.client.temporary(world.objects):
            # A new process has the world's flags, and cannot have an earlier world in its cache.
            self.lab.start_controllers({APPSET_CONTROLLER: ["--loglevel=error", *world.flags]})
            self.log_offset = 0
            errors = self.errors([respell(one, REPOSITORY, url) for one in sets])
            processes.stop(self.lab.folder, APPSET_CONTROLLER)
        owned = defaultdict(list)
        for stored in self.client.check_call("GET", collection("Application"))["items"]:
            owned[stored["metadata"]["ownerReferences"][0]["name"]].append(manifest(stored))
        self.client.check_call("DELETE", collection("ApplicationSet"))
        answers = {name: {"error": error} if error else {"applications": owned[name]} for name, error in errors.items()}
        return respell(answers, url, REPOSITORY)

    def errors(self, sets: list[Json]) -> dict[str, str]:
        """Creates the sets, and waits for each one's error, which is empty if it succeeds."""
        errors: dict[str, str] = {}
        unsent, waiting = deque(sets), deque[Json]()
        deadline = time.monotonic() + PATIENCE_SECONDS
        while unsent or waiting:
            while unsent and len(waiting) < WINDOW:
                waiting.append(unsent.popleft())
                self.client.create(waiting[-1])
            name, error = waiting[0]["metadata"]["name"], self.error(waiting[0])
            if error is None:
                if time.monotonic() > deadline:
                    sys.exit(f"the controller gave no verdict on {json.dumps(waiting[0])}")
                time.sleep(0.05)
                continue
            if error:
                # The controller would try it again and again.
                self.client.check_call("DELETE", path_of(waiting[0]))
            errors[name], deadline = error, time.monotonic() + PATIENCE_SECONDS
            waiting.popleft()
        return errors

    def error(self, application_set: Json) -> str | None:
        """`None` until the controller has decided. A panic leaves no status, only a line in the log."""
        conditions = self.client.check_call("GET", path_of(application_set)).get("status", {}).get("conditions", [])
        holding = {one["type"]: str(one["message"]) for one in conditions if one["status"] == "True"}
        if "ErrorOccurred" in holding or "ResourcesUpToDate" in holding:
            return holding.get("ErrorOccurred", "")
        with self.lab.log(APPSET_CONTROLLER).open("rb") as log:
            log.seek(self.log_offset)
            lines = log.read().rpartition(b"\n")[0]
        self.log_offset += len(lines)
        self.panics |= {name: panic for panic, name in PANIC.findall(lines.decode(errors="replace"))}
        return self.panics.get(application_set["metadata"]["name"])
