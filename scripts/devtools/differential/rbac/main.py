"""Compares argoplan with a real kube-apiserver on generated RBAC questions.

    scripts/with-cluster scripts/rbac-differential --binary target/debug/argoplan [--seed N] [--count N]

Each round creates random roles and bindings, waits for aggregation, and compares:

  questions       `rbac can-i --batch` with SubjectAccessReview
  impersonations  the same for accounts that state no group, with SelfSubjectAccessReview
  writes          `validate` with a dry run, on whether an account may create a role or binding

argoplan answers each question twice: from the files, and from the cluster. COUNT is the number of questions,
rounded up to whole rounds. Exits 0 if every answer agrees, and 1 if not.
"""

import json
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from devtools import Json, argoplan, wait_until
from devtools.differential import differential_parser, lab_kubeconfig
from devtools.differential.rbac.cases import NAMESPACES, WRITER, Generator, Scenario, selects
from devtools.lab.client import Client, collection, collection_of, path_of

QUESTIONS_PER_ROUND = 400
IMPERSONATIONS_PER_ROUND = 40
WRITES_PER_ROUND = 60
REVIEWS = "/apis/authorization.k8s.io/v1"
# Counts cases by the row of the summary, and by whether the server allowed them.
Tally = Counter[tuple[str, bool]]


class Server(Client):
    def cluster_roles(self) -> list[Json]:
        items = self.check_call("GET", collection("ClusterRole"))["items"]
        return [role | {"kind": "ClusterRole"} for role in items]

    def is_aggregated(self) -> bool:
        """Whether the aggregation controller has nothing left to change."""
        roles = self.cluster_roles()
        unions = ((role, {rule for other in roles if selects(role, other) for rule in rules(other)}) for role in roles)
        return all(not union or union == rules(role) for role, union in unions)

    def remove(self, manifests: list[Json], original: list[Json]) -> None:
        """Deletes repeatedly, because a write of the aggregation controller can recreate a deleted role."""

        def is_restored() -> bool:
            for manifest in manifests:
                self.call("DELETE", path_of(manifest))
            time.sleep(0.3)
            return list(map(rules, self.cluster_roles())) == list(map(rules, original))

        wait_until(is_restored, "the ClusterRoles did not return to their original state")

    def allows(self, question: Json) -> bool:
        who = {key: question[key] for key in ("user", "groups")}
        if "nonResourceURL" in question:
            spec = {"nonResourceAttributes": {"verb": question["verb"], "path": question["nonResourceURL"]}}
        else:
            spec = {"resourceAttributes": {key: value for key, value in question.items() if key not in who}}
        if question["groups"]:
            review = self.check_call("POST", f"{REVIEWS}/subjectaccessreviews", {"spec": spec | who})
        else:
            user = {"username": question["user"]}
            review = self.check_call("POST", f"{REVIEWS}/selfsubjectaccessreviews", {"spec": spec}, user)
        return bool(review["status"]["allowed"])

    def accepts(self, manifest: Json) -> bool:
        response = self.call("POST", f"{collection_of(manifest)}?dryRun=All", manifest, {"username": WRITER})
        if response.status not in (201, 403, 404):
            sys.exit(f"dry run of {manifest}: {response.body.get('message')}")
        return response.ok


def rules(role: Json) -> set[str]:
    return set(map(json.dumps, role.get("rules") or []))


def predicted_answers(binary: Path, manifests: list[Json], questions: list[Json], *source: str) -> list[bool]:
    files = {"rbac.json": manifests, "questions.jsonl": questions}
    output = argoplan.run(binary, ["rbac", "can-i", "--batch", "questions.jsonl", *source], files)
    return [answer["allowed"] for answer in output["answers"]]


def predicted_writes(binary: Path, manifests: list[Json], writes: list[Json]) -> list[bool]:
    """Validates an Application that deploys all of `writes`, and syncs as the WRITER account."""
    head = {"apiVersion": "argoproj.io/v1alpha1"}
    anywhere = {"server": "*", "namespace": "*"}
    project = {
        "sourceRepos": ["*"],
        "destinations": [anywhere],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    project |= {"destinationServiceAccounts": [anywhere | {"defaultServiceAccount": "rbac-a:bot"}]}
    settings = {"metadata": {"name": "argocd-cm"}, "data": {"application.sync.impersonation.enabled": "true"}}
    spec = {"project": "default", "source": {"repoURL": "https://example.com/a.git", "path": "."}}
    spec |= {"destination": {"name": "in-cluster", "namespace": "rbac-a"}}
    application = head | {"kind": "Application", "metadata": {"name": "app"}, "spec": spec}
    instance = [head | {"kind": "AppProject", "metadata": {"name": "default"}, "spec": project}, application]
    instance += [{"apiVersion": "v1", "kind": "ConfigMap"} | settings]
    args = ["validate", "--target", "kube", "-f", "rbac.json", "-f", "instance.json", "--rendered", "app=write.json"]

    files = {"rbac.json": manifests, "instance.json": instance, "write.json": writes}
    findings = argoplan.run(binary, args, files)["diagnostics"]
    # Files cannot show that a role does not exist, so a warning about it counts as a refusal.
    about_writes = (finding for finding in findings if finding["file"] == "write.json")
    refused = {finding["line"] for finding in about_writes if finding["rule"].startswith("rbac/")}
    return [line not in refused for line in range(1, len(writes) + 1)]


def run_round(server: Server, binary: Path, seed: tuple[int, int], original: list[Json], tally: Tally) -> int:
    """Returns the number of disagreements. `original` is the ClusterRoles that the cluster started with."""
    generator = Generator(str(seed))
    manifests = generator.manifests(has_cycles=seed[1] % 2 == 0)
    scenario = Scenario(manifests, original)
    generated = [generator.question(scenario) for _ in range(QUESTIONS_PER_ROUND)]
    cases = [(question, ["questions", *(f"  {name}" for name in names)]) for question, names in generated]
    cases += [(generator.impersonation(scenario), ["impersonations"]) for _ in range(IMPERSONATIONS_PER_ROUND)]
    writes = [generator.write(index, scenario.rules) for index in range(WRITES_PER_ROUND)]

    def agrees(ask: Callable[[Json], bool], case: Json, rows: list[str], *predicted: bool) -> bool:
        real = ask(case)
        if {real} != set(predicted):
            # The server's authorizer reads from caches, which may lag.
            time.sleep(1)
            real = ask(case)
        tally.update((row, real) for row in rows)
        if {real} != set(predicted):
            print(f"round {seed}: server {real}, argoplan {predicted}: {json.dumps(case)}")
        return {real} == set(predicted)

    try:
        for manifest in manifests:
            server.create(manifest)
        questions = [question for question, _ in cases]
        from_files = predicted_answers(binary, manifests, questions, "-f", "rbac.json")
        verdicts = predicted_writes(binary, manifests, writes)
        wait_until(server.is_aggregated, "aggregation did not settle")
        live = predicted_answers(binary, [], questions, "--target=kube", f"--kubeconfig={server.kubeconfig}")
        results = [agrees(server.allows, *case, *ours) for case, *ours in zip(cases, from_files, live, strict=True)]
        results += [agrees(server.accepts, case, ["writes"], ours) for case, ours in zip(writes, verdicts, strict=True)]
        return results.count(False)
    finally:
        server.remove(manifests, original)


def main() -> None:
    options = differential_parser(__doc__, count=20_000).parse_args()
    server = Server(lab_kubeconfig())
    wait_until(server.is_aggregated, "aggregation did not settle")
    original = server.cluster_roles()
    tally: Tally = Counter()
    seeds = [(options.seed, number) for number in range(-(-options.count // QUESTIONS_PER_ROUND))]
    namespaces: list[Json] = [{"kind": "Namespace", "metadata": {"name": name}} for name in NAMESPACES]
    with server.temporary(namespaces):
        disagreements = sum(run_round(server, options.binary, seed, original, tally) for seed in seeds)
    paths = list(map(path_of, namespaces))
    wait_until(lambda: all(server.call("GET", path).status == 404 for path in paths), "the namespaces were not deleted")

    edge_cases = sorted({row for row, _ in tally if row.startswith(" ")})
    print(f"{'':36}{'allowed':>8}{'refused':>8}")
    for row in ["questions", *edge_cases, "impersonations", "writes"]:
        print(f"{row:36}{tally[row, True]:8}{tally[row, False]:8}")
    print(f"{disagreements} disagreements")
    sys.exit(1 if disagreements else 0)
