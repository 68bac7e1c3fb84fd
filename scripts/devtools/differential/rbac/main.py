#!/usr/bin/env python3
"""Put generated RBAC questions to argoplan and to a real API server, and compare the answers.

Each round creates random roles and bindings, waits for aggregation, and compares:

  questions       `rbac can-i --batch` with SubjectAccessReview
  impersonations  the same for accounts that state no group, with SelfSubjectAccessReview
  writes          `validate` with a dry run, on whether an account may create a role or binding

argoplan answers each question twice: from the files, and from the cluster.

The rounds hand out cluster-admin freely, so only a server on loopback is accepted:
use the one of scripts/kube-lab. Exits 0 if every answer agrees, and 1 if not.
"""

import argparse
import http.client
import json
import re
import ssl
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from urllib.parse import urlsplit

from cases import NAMESPACES, RBAC, WRITER, Generator, Json, Scenario, selects

QUESTIONS_PER_ROUND = 400
IMPERSONATIONS_PER_ROUND = 40
WRITES_PER_ROUND = 60
PATIENCE_SECONDS = 120
REVIEWS = "/apis/authorization.k8s.io/v1"


class Server:
    """One keep-alive connection to the server of a kube-lab kubeconfig."""

    def __init__(self, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig.resolve()
        text = kubeconfig.read_text(encoding="utf-8")
        fields = dict(re.findall(r'(server|certificate-authority|token): "([^"]+)"', text))
        url = urlsplit(fields.get("server", ""))
        if url.hostname != "127.0.0.1":
            sys.exit(f"{kubeconfig} is not the kubeconfig of a lab on loopback")
        context = ssl.create_default_context(cafile=fields["certificate-authority"])
        self.connection = http.client.HTTPSConnection("127.0.0.1", url.port, context=context, timeout=60)
        self.headers = {"Authorization": f"Bearer {fields['token']}", "Content-Type": "application/json"}

    def call(self, method: str, path: str, body: Json | None = None, user: str = "") -> tuple[int, Json]:
        headers = self.headers | ({"Impersonate-User": user} if user else {})
        self.connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
        response = self.connection.getresponse()
        return response.status, json.load(response)

    def create(self, path: str, body: Json, user: str = "") -> Json:
        status, answer = self.call("POST", path, body, user)
        if status != 201:
            sys.exit(f"POST {path}: {answer.get('message')}")
        return answer

    def cluster_roles(self) -> list[Json]:
        items = self.call("GET", f"/apis/{RBAC}/v1/clusterroles")[1]["items"]
        return [role | {"kind": "ClusterRole"} for role in items]

    def is_aggregated(self) -> bool:
        """Whether the aggregation controller has nothing left to change."""
        roles = self.cluster_roles()
        unions = ((role, {rule for other in roles if selects(role, other) for rule in rules(other)}) for role in roles)
        return all(not union or union == rules(role) for role, union in unions)

    def remove(self, manifests: list[Json], original: list[Json]) -> None:
        """A write of the aggregation controller can bring a deleted role back, so this insists."""

        def is_restored() -> bool:
            for manifest in manifests:
                self.call("DELETE", f"{collection(manifest)}/{manifest['metadata']['name']}")
            time.sleep(0.3)
            return list(map(rules, self.cluster_roles())) == list(map(rules, original))

        wait_until(is_restored, "the ClusterRoles did not return to their first state")

    def allows(self, question: Json) -> bool:
        who = {key: question[key] for key in ("user", "groups")}
        if "nonResourceURL" in question:
            spec = {"nonResourceAttributes": {"verb": question["verb"], "path": question["nonResourceURL"]}}
        else:
            spec = {"resourceAttributes": {key: value for key, value in question.items() if key not in who}}
        if question["groups"]:
            review = self.create(f"{REVIEWS}/subjectaccessreviews", {"spec": spec | who})
        else:
            review = self.create(f"{REVIEWS}/selfsubjectaccessreviews", {"spec": spec}, question["user"])
        return bool(review["status"]["allowed"])

    def accepts(self, manifest: Json) -> bool:
        status, answer = self.call("POST", f"{collection(manifest)}?dryRun=All", manifest, WRITER)
        if status not in (201, 403, 404):
            sys.exit(f"dry run of {manifest}: {answer.get('message')}")
        return status == 201


def wait_until(condition: Callable[[], bool], complaint: str) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(complaint)
        time.sleep(0.1)


def rules(role: Json) -> set[str]:
    return set(map(json.dumps, role.get("rules") or []))


def collection(manifest: Json) -> str:
    namespace = manifest["metadata"].get("namespace")
    return f"/apis/{RBAC}/v1/{f'namespaces/{namespace}/' if namespace else ''}{manifest['kind'].lower()}s"


def write_lines(path: Path, documents: list[Json]) -> None:
    path.write_text("".join(json.dumps(document) + "\n" for document in documents), encoding="utf-8")


def argoplan(binary: Path, folder: Path, files: dict[str, list[Json]], *args: str) -> Json:
    for name, documents in files.items():
        write_lines(folder / name, documents)
    done = subprocess.run(
        [binary, *args, "-o", "json"], cwd=folder, env={}, capture_output=True, text=True, check=False
    )
    if done.returncode not in (0, 1):
        sys.exit(f"argoplan {args[0]} exited with {done.returncode}: {done.stdout[:2000]}{done.stderr}")
    return dict(json.loads(done.stdout))


def predicted_answers(binary: Path, folder: Path, questions: list[Json], *source: str) -> list[bool]:
    files = {"questions.jsonl": questions}
    output = argoplan(binary, folder, files, "rbac", "can-i", "--batch", "questions.jsonl", *source)
    return [answer["allowed"] for answer in output["answers"]]


def predicted_writes(binary: Path, folder: Path, writes: list[Json]) -> list[bool]:
    """One Application deploys them all, as the writer."""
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

    findings = argoplan(binary, folder, {"instance.json": instance, "write.json": writes}, *args)["diagnostics"]
    # Files cannot show that a role does not exist, so a warning about it stands for the refusal.
    about_writes = (finding for finding in findings if finding["file"] == "write.json")
    refused = {finding["line"] for finding in about_writes if finding["rule"].startswith("rbac/")}
    return [line not in refused for line in range(1, len(writes) + 1)]


def play(
    server: Server, binary: Path, seed: tuple[int, int], original: list[Json], tally: Counter[tuple[str, bool]]
) -> int:
    """Returns the number of disagreements."""
    generator = Generator(str(seed))
    manifests = generator.manifests(has_cycles=seed[1] % 2 == 0)
    scenario = Scenario(manifests, original)
    aimed = [generator.question(scenario) for _ in range(QUESTIONS_PER_ROUND)]
    cases = [(question, ["questions", *(f"  {corner}" for corner in corners)]) for question, corners in aimed]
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
            server.create(collection(manifest), manifest)
        with tempfile.TemporaryDirectory() as name:
            folder, questions = Path(name), [question for question, _ in cases]
            write_lines(folder / "rbac.json", manifests)
            from_files = predicted_answers(binary, folder, questions, "-f", "rbac.json")
            verdicts = predicted_writes(binary, folder, writes)
            wait_until(server.is_aggregated, "aggregation did not settle")
            live = predicted_answers(binary, folder, questions, "--target=kube", f"--kubeconfig={server.kubeconfig}")
        results = [agrees(server.allows, *case, *ours) for case, *ours in zip(cases, from_files, live, strict=True)]
        results += [agrees(server.accepts, case, ["writes"], ours) for case, ours in zip(writes, verdicts, strict=True)]
        return results.count(False)
    finally:
        server.remove(manifests, original)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("kubeconfig", type=Path)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--count", type=int, default=20_000, help="questions to ask, at least")
    options = parser.parse_args()

    server = Server(options.kubeconfig)
    wait_until(server.is_aggregated, "aggregation did not settle")
    original = server.cluster_roles()
    tally: Counter[tuple[str, bool]] = Counter()
    seeds = [(options.seed, number) for number in range(-(-options.count // QUESTIONS_PER_ROUND))]
    paths = [f"/api/v1/namespaces/{namespace}" for namespace in NAMESPACES]
    for namespace in NAMESPACES:
        server.create("/api/v1/namespaces", {"metadata": {"name": namespace}})
    try:
        disagreements = sum(play(server, options.binary.resolve(), seed, original, tally) for seed in seeds)
    finally:
        for path in paths:
            server.call("DELETE", path)
        wait_until(lambda: all(server.call("GET", path)[0] == 404 for path in paths), "the namespaces did not go")

    corners = sorted({row for row, _ in tally if row.startswith(" ")})
    print(f"{'':36}{'allowed':>8}{'refused':>8}")
    for row in ["questions", *corners, "impersonations", "writes"]:
        print(f"{row:36}{tally[row, True]:8}{tally[row, False]:8}")
    print(f"{disagreements} disagreements")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
