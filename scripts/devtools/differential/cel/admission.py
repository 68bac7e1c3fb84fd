"""Asks the API server and argoplan the same two questions: is this policy valid, and is this request admitted?"""

import base64
import http.client
import json
import sys
import uuid
from contextlib import closing
from http import HTTPStatus
from pathlib import Path
from typing import NamedTuple

from devtools import Json, argoplan, wait_until
from devtools.differential.cel.selections import APPLICATION
from devtools.lab.client import BINDING, POLICY, Client, Response, collection_of, path_of

DRY_RUN = "?dryRun=All&fieldValidation=Strict"
CREATE_APPLICATION = {
    "apiGroups": ["argoproj.io"],
    "apiVersions": ["*"],
    "operations": ["CREATE"],
    "resources": ["applications"],
    "resourceNames": [APPLICATION["metadata"]["name"]],
}


class Answer(NamedTuple):
    """The result of admission. `allowed` is None where argoplan's verdict is undetermined."""

    allowed: bool | None
    message: str
    warnings: tuple[str, ...]


def manifest(kind: str, name: str, spec: Json) -> Json:
    return {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": {"name": name}, "spec": spec}


def policy_and_binding(name: str, validations: list[Json], rule: Json = CREATE_APPLICATION) -> list[Json]:
    policy = manifest(POLICY, name, {"matchConstraints": {"resourceRules": [rule]}, "validations": validations})
    return [policy, manifest(BINDING, name, {"policyName": name, "validationActions": ["Deny"]})]


def policy_warnings(warnings: list[str]) -> tuple[str, ...]:
    return tuple(warning for warning in warnings if warning.startswith("Validation failed"))


class Server(Client):
    def kube_version(self) -> str:
        """The version whose new expressions this server's policies stand for."""
        return str(self.check_call("GET", "/version")["gitVersion"]).removeprefix("v")

    def try_policy(self, policy: Json) -> Response:
        return self.call("POST", collection_of(policy) + DRY_RUN, policy)

    def policy_errors(self, policy: Json) -> dict[str, str] | None:
        """Why the policy is invalid, by field. None if the server drops the request, as it does on a panic."""
        try:
            response = self.try_policy(policy)
        except http.client.RemoteDisconnected:
            self.connection.close()
            return None
        return {} if response.ok else {cause["field"]: cause["message"] for cause in response.body["details"]["causes"]}

    def admit(self, request: Json) -> Answer:
        """A dry run of a PolicyTest case. Its old object must exist in the cluster."""
        new, user = request.get("object", {}), request["userInfo"]
        if request["operation"] == "CREATE":
            response = self.call("POST", collection_of(new) + DRY_RUN, new, user)
        elif request["operation"] == "DELETE":
            response = self.call("DELETE", path_of(request["oldObject"]) + "?dryRun=All", None, user)
        else:
            version = self.check_call("GET", path_of(new))["metadata"]["resourceVersion"]
            new = new | {"metadata": new["metadata"] | {"resourceVersion": version}}
            response = self.call("PUT", path_of(new) + DRY_RUN, new, user)
        return Answer(response.ok, "" if response.ok else response.body["message"], policy_warnings(response.warnings))

    def wait_for_policies(self) -> None:
        """Waits until all policy changes so far are enforced, by creating one more policy and waiting for that."""
        name = f"sentinel-{uuid.uuid4().hex}"
        rule = CREATE_APPLICATION | {"apiGroups": [""], "resources": ["configmaps"], "resourceNames": [name]}
        probe = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}}
        path = collection_of(probe) + DRY_RUN
        with self.temporary(policy_and_binding(name, [{"expression": "false"}], rule)):
            wait_until(lambda: not self.call("POST", path, probe).ok, "a new policy was never enforced")


class RolledBackServer(Server):
    """Runs the CEL of the next Kubernetes version, which a server accepts only in policies that it holds already.

    The policies go straight into the lab's etcd, as if the next version had saved them before a rollback.
    """

    def kube_version(self) -> str:
        return f"1.{int(super().kube_version().split('.')[1]) + 1}"

    def try_policy(self, policy: Json) -> Response:
        with self.temporary([policy]):
            while True:
                stored = self.check_call("GET", path_of(policy))
                stored["spec"]["failurePolicy"] = "Ignore"
                response = self.call("PUT", path_of(policy) + DRY_RUN, stored)
                # A controller writes the policy's status meanwhile.
                if response.status != HTTPStatus.CONFLICT:
                    return response

    def create(self, manifest: Json) -> None:
        if manifest["kind"] != POLICY:
            super().create(manifest)
            return
        stored = manifest | {"metadata": manifest["metadata"] | {"uid": str(uuid.uuid4()), "generation": 1}}
        entry = {
            "key": f"/registry/validatingadmissionpolicies/{stored['metadata']['name']}",
            "value": json.dumps(stored),
        }
        body = json.dumps({name: base64.b64encode(text.encode()).decode() for name, text in entry.items()})
        with closing(http.client.HTTPConnection("127.0.0.1", self.connection.port + 1)) as etcd:
            etcd.request("POST", "/v3/kv/put", body)
            if etcd.getresponse().status != 200:
                sys.exit("the lab's etcd did not store a policy")


class Argoplan(NamedTuple):
    binary: Path
    kube_version: str

    def run(self, arguments: list[str], documents: list[Json]) -> Json:
        arguments = [*arguments, "--kube-version", self.kube_version, "-f", "input.json"]
        return argoplan.run(self.binary, arguments, {"input.json": documents}, codes=(0, 1, 2))

    def policy_errors(self, policy: Json) -> dict[str, list[str]]:
        """The errors of `validate`, by field."""
        found: dict[str, list[str]] = {}
        for finding in self.run(["validate", "--target", "kube"], [policy])["diagnostics"]:
            if finding["severity"] == "error":
                found.setdefault(finding["field"], []).append(finding["message"])
        return found

    def admit(self, policies: list[Json], requests: list[Json]) -> list[Answer]:
        cases = [request | {"name": str(index), "expect": {"allowed": True}} for index, request in enumerate(requests)]
        suite = {"apiVersion": "argoplan/v1", "kind": "PolicyTest", "metadata": {"name": "all"}}
        output = self.run(["test"], [*policies, suite | {"spec": {"cases": cases}}])
        if len(output.get("cases", [])) != len(requests):
            sys.exit(f"argoplan test ran no cases: {json.dumps(output['diagnostics'][:3], indent=1)}")
        return [Answer(c["allowed"], c["message"] or "", policy_warnings(c["warnings"])) for c in output["cases"]]
