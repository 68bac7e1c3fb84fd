"""Asks argoplan about many sets at once, and holds its answers against the controller's."""

import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from devtools import Json, argoplan
from devtools.differential.appsets.controller import manifest
from devtools.differential.appsets.world import REPOSITORY, World

# The controller creates an Application whatever tags are left in it.
EXPAND = ["render", "--expand", "--allow", "appset/unresolved", "--deny", "appset/undetermined"]
# The controller's words for an Application that it cannot create, and the rules that foretell each.
# Any other error must be `appset/invalid`.
REFUSALS = {
    "contains applications with duplicate name": {"appset/duplicate-name", "appset/unresolved"},
    "application references project": {"project/missing", "appset/invalid-application", "appset/unresolved"},
    "destination spec is invalid": {"application/unknown-cluster", "application/invalid", "appset/unresolved"},
    "is invalid: ": {"appset/invalid-application", "appset/unresolved"},
    "resource name may not be empty": {"appset/invalid-application"},
    "invalid resource name": {"appset/invalid-application", "appset/unresolved"},
    "error getting project": {"project/missing", "appset/invalid"},
}


def differences(path: str, real: object, ours: object) -> Iterator[str]:
    if isinstance(real, dict) and isinstance(ours, dict):
        for key in sorted(real.keys() | ours.keys()):
            yield from differences(f"{path}.{key}", real.get(key, ...), ours.get(key, ...))
    elif isinstance(real, list) and isinstance(ours, list) and len(real) == len(ours):
        for index, (left, right) in enumerate(zip(real, ours, strict=True)):
            yield from differences(f"{path}[{index}]", left, right)
    elif real != ours or isinstance(real, bool) != isinstance(ours, bool):
        yield f"{path}: Argo CD {real!r}, argoplan {ours!r}".replace("Ellipsis", "nothing")


def by_name(applications: list[Json]) -> Json:
    return {application["metadata"]["name"]: application for application in applications}


def by_set(findings: list[Json]) -> dict[str, list[Json]]:
    grouped = defaultdict(list)
    for finding in findings:
        grouped[(finding["object"] or {}).get("name", "")].append(finding)
    return grouped


def is_refusal(finding: Json) -> bool:
    """Whether a finding of `validate` says that the controller cannot create an Application."""
    if finding["rule"] == "appset/invalid-application":
        return bool(finding["severity"] == "error")
    # The project of a git generator is also reported if an empty matrix keeps that generator from running.
    is_certain = "a git generator" not in finding["message"]
    return is_certain and finding["rule"] in ("project/missing", "application/unknown-cluster")


def name_of(application_set: Json) -> str:
    return str(application_set["metadata"]["name"])


def summary(findings: list[Json]) -> str:
    return "; ".join(f"{finding['rule']}: {finding['message']}" for finding in findings)


class Prediction:
    """By the name of each set: the errors that keep `render` from expanding it, or its Applications."""

    def __init__(self, binary: Path, world: World, checkout: Path, sets: list[Json]) -> None:
        self.binary, self.world, self.checkout = binary, world, checkout
        self.errors: dict[str, list[Json]] = {}
        self.applications: dict[str, list[Json]] = defaultdict(list)
        # `render` prints nothing after an error, and sets that are undetermined for one reason share a finding.
        while not (answer := self.run(EXPAND, sets))["items"]:
            errors = by_set([finding for finding in answer["diagnostics"] if finding["severity"] == "error"])
            if not errors.keys() & set(map(name_of, sets)):
                sys.exit(f"argoplan render fails, but for no set: {answer['diagnostics']}")
            self.errors |= errors
            sets = [one for one in sets if name_of(one) not in errors]
        for item in answer["items"]:
            if item["kind"] == "Application":
                self.applications[item["metadata"]["ownerReferences"][0]["name"]].append(manifest(item))
        # Only `validate` looks at the project, the destination and the schema.
        self.refusals = by_set(list(filter(is_refusal, self.run(["validate"], sets)["diagnostics"])))

    def run(self, command: list[str], sets: list[Json]) -> Json:
        arguments = [*command, "--target", "kube", "--repo", f"{REPOSITORY}={self.checkout}", "-f", "in.json"]
        return argoplan.run(self.binary, arguments, {"in.json": [*self.world.objects, *sets]}, codes=(0, 1, 2))

    def disagreement(self, application_set: Json, answer: Json) -> str | None:
        name = name_of(application_set)
        findings = self.errors.get(name) or self.refusals[name]
        if "error" not in answer:
            found = differences("", by_name(answer["applications"]), by_name(self.applications[name]))
            return summary(findings) or next(found, None)
        wanted = next((rules for words, rules in REFUSALS.items() if words in answer["error"]), {"appset/invalid"})

        def foretell(findings: list[Json]) -> bool:
            return any(finding["rule"] in wanted for finding in findings)

        if foretell(findings) or foretell(self.run(["validate"], [application_set])["diagnostics"]):
            return None
        return f"Argo CD fails, and argoplan reports {summary(findings) or 'nothing like it'}"
