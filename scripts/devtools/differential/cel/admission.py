"""The two sides of the comparison: a lab's API server, and the argoplan binary."""

import http.client
import json
import re
import ssl
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from selections import SUBJECT

Json = dict[str, Any]

ADMISSION = "admissionregistration.k8s.io/v1"
POLICY, BINDING = "ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding"
ARGO = "/apis/argoproj.io/v1alpha1/namespaces/argocd"
COLLECTIONS = {
    POLICY: f"/apis/{ADMISSION}/validatingadmissionpolicies",
    BINDING: f"/apis/{ADMISSION}/validatingadmissionpolicybindings",
    "Application": f"{ARGO}/applications",
    "ApplicationSet": f"{ARGO}/applicationsets",
    "ConfigMap": "/api/v1/namespaces/argocd/configmaps",
}
DRY_RUN = "?dryRun=All&fieldValidation=Strict"
CREATING_THE_SUBJECT = {
    "apiGroups": ["argoproj.io"],
    "apiVersions": ["*"],
    "operations": ["CREATE"],
    "resources": ["applications"],
    "resourceNames": [SUBJECT["metadata"]["name"]],
}


class Answer(NamedTuple):
    """What a request leads to, in the server's words. `allowed` is None where argoplan can't tell."""

    allowed: bool | None
    message: str
    warnings: tuple[str, ...]


def manifest(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": ADMISSION, "kind": kind, "metadata": {"name": name}, "spec": spec}


def denying(name: str, validations: list[Json], rule: Json = CREATING_THE_SUBJECT) -> list[Json]:
    policy = manifest(POLICY, name, {"matchConstraints": {"resourceRules": [rule]}, "validations": validations})
    return [policy, manifest(BINDING, name, {"policyName": name, "validationActions": ["Deny"]})]


def path_of(document: Json) -> str:
    return f"{COLLECTIONS[document['kind']]}/{document['metadata']['name']}"


def of_policies(warnings: list[str]) -> tuple[str, ...]:
    return tuple(warning for warning in warnings if warning.startswith("Validation failed"))


class Server:
    """One keep-alive connection to the server of a kube-lab kubeconfig."""

    def __init__(self, kubeconfig: Path) -> None:
        settings = dict(re.findall(r'([\w-]+): "([^"]+)"', kubeconfig.read_text(encoding="utf-8")))
        address = urlsplit(settings.get("server", ""))
        if address.hostname != "127.0.0.1":
            sys.exit(f"{kubeconfig} is not the kubeconfig of a lab on loopback")
        trust = ssl.create_default_context(cafile=settings["certificate-authority"])
        self.token = settings["token"]
        self.connection = http.client.HTTPSConnection(address.netloc, context=trust, timeout=300)
        self.last_call = 0.0

    def call(self, method: str, path: str, body: Json | None = None, user: Json | None = None) -> tuple[Json, Answer]:
        data = b"" if body is None else json.dumps(body).encode()
        headers = [("Authorization", f"Bearer {self.token}"), ("Content-Type", "application/json")]
        if user:
            headers += [("Impersonate-User", user["username"])] + [("Impersonate-Group", g) for g in user["groups"]]
        # The server closes a connection that has been idle for long.
        if time.monotonic() - self.last_call > 10:
            self.connection.close()
        self.last_call = time.monotonic()
        self.connection.putrequest(method, path)
        for header in [*headers, ("Content-Length", str(len(data)))]:
            self.connection.putheader(*header)
        self.connection.endheaders(data)
        response = self.connection.getresponse()
        document = json.loads(response.read())
        quoted = [warning.encode("latin-1").decode() for warning in response.headers.get_all("Warning", [])]
        warnings = [re.sub(r"\\(.)", r"\1", warning.removeprefix('299 - "')[:-1]) for warning in quoted]
        allowed = response.status < 300
        return document, Answer(allowed, "" if allowed else document["message"], of_policies(warnings))

    def must(self, method: str, path: str, body: Json | None = None) -> Json:
        document, answer = self.call(method, path, body)
        if not answer.allowed:
            sys.exit(f"{method} {path}: {answer.message}")
        return document

    def refusals(self, policy: Json) -> dict[str, str] | None:
        """Why the policy can't be saved, by field. None if the server drops the request, as it does on a panic."""
        try:
            document, answer = self.call("POST", COLLECTIONS[POLICY] + DRY_RUN, policy)
        except http.client.RemoteDisconnected:
            self.connection.close()
            return None
        return {} if answer.allowed else {cause["field"]: cause["message"] for cause in document["details"]["causes"]}

    def send(self, request: Json) -> Answer:
        """A dry run of a PolicyTest case. Its old object must be stored."""
        new, user = request.get("object", {}), request["userInfo"]
        if request["operation"] == "CREATE":
            return self.call("POST", COLLECTIONS[new["kind"]] + DRY_RUN, new, user)[1]
        if request["operation"] == "DELETE":
            return self.call("DELETE", path_of(request["oldObject"]) + "?dryRun=All", None, user)[1]
        version = self.must("GET", path_of(new))["metadata"]["resourceVersion"]
        new = new | {"metadata": new["metadata"] | {"resourceVersion": version}}
        return self.call("PUT", path_of(new) + DRY_RUN, new, user)[1]

    @contextmanager
    def holding(self, documents: list[Json]) -> Iterator[None]:
        stored: list[Json] = []
        try:
            for document in documents:
                self.must("POST", COLLECTIONS[document["kind"]], document)
                stored.append(document)
            yield
        finally:
            for document in stored:
                self.must("DELETE", path_of(document))

    def settle(self) -> None:
        """Waits until every change to policies so far is in force, which it is once a later policy is."""
        name = f"sentinel-{uuid.uuid4().hex}"
        rule = CREATING_THE_SUBJECT | {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": [name]}
        probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
        with self.holding(denying(name, [{"expression": "false"}], rule)):
            for _ in range(1200):
                if not self.call("POST", COLLECTIONS["ConfigMap"] + DRY_RUN, probe)[1].allowed:
                    return
                time.sleep(0.1)
        sys.exit("a new policy did not come into force")


class Argoplan:
    def __init__(self, binary: Path) -> None:
        self.binary = binary.resolve()

    def run(self, arguments: list[str], documents: list[Json]) -> Json:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "input.json").write_text("\n".join(map(json.dumps, documents)), encoding="utf-8")
            command = [str(self.binary), *arguments, "-f", "input.json", "-o", "json"]
            done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", check=False)
        if done.returncode not in (0, 1, 2) or not done.stdout:
            sys.exit(f"argoplan {arguments[0]} exited with {done.returncode}: {done.stderr[-2000:]}")
        return dict(json.loads(done.stdout))

    def refusals(self, policy: Json) -> dict[str, list[str]]:
        """The errors of `validate`, by field."""
        found: dict[str, list[str]] = {}
        for finding in self.run(["validate", "--target", "kube"], [policy])["diagnostics"]:
            if finding["severity"] == "error":
                found.setdefault(finding["field"], []).append(finding["message"])
        return found

    def send(self, policies: list[Json], requests: list[Json]) -> list[Answer]:
        cases = [request | {"name": str(index), "expect": {"allowed": True}} for index, request in enumerate(requests)]
        suite = {"apiVersion": "argoplan/v1", "kind": "PolicyTest", "metadata": {"name": "all"}}
        output = self.run(["test"], [*policies, suite | {"spec": {"cases": cases}}])
        if len(output.get("cases", [])) != len(requests):
            sys.exit(f"argoplan test ran no cases: {json.dumps(output['diagnostics'][:3], indent=1)}")
        return [
            Answer(case["allowed"], case["message"] or "", of_policies(case["warnings"])) for case in output["cases"]
        ]
