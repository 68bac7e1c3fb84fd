"""Asks the real API server about one case."""

import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from devtools import Json
from devtools.differential.workloads.pods import plain
from devtools.lab.client import Client, Response

NAMESPACE = "workloads"
APPLY, MERGE = "application/apply-patch+yaml", "application/merge-patch+json"
# Refusals that come from this cluster's contents or address ranges, and that another cluster need not give.
LOCAL = re.compile(
    r"no PriorityClass with name|RuntimeClass .* not found|error looking up service account|failed to allocate"
    r"|not configured on this cluster|not configured for dual-stack|already allocated|not in the valid range"
)


class Case(NamedTuple):
    change: str
    old: Json | None
    new: Json
    is_server_side: bool


class Server(Client):
    def __init__(self, kubeconfig: Path, api_versions: set[str]) -> None:
        super().__init__(kubeconfig)
        self.version = self.check_call("GET", "/version")["gitVersion"].removeprefix("v").split("-")[0]
        self.schemas: Json = {}
        self.resources: dict[str, Json] = {}
        for api_version in sorted(api_versions):
            self.schemas |= self.check_call("GET", f"/openapi/v3{root(api_version)}")["components"]["schemas"]
            listed = self.check_call("GET", root(api_version))["resources"]
            self.resources |= {resource["kind"]: resource for resource in listed if "/" not in resource["name"]}

    def schema(self, manifest: Json) -> Json:
        group, _, version = manifest["apiVersion"].rpartition("/")
        wanted = {"group": group, "version": version, "kind": manifest["kind"]}
        return dict(next(it for it in self.schemas.values() if wanted in it.get("x-kubernetes-group-version-kind", [])))

    def collection(self, manifest: Json) -> str:
        resource = self.resources[manifest["kind"]]
        scope = f"/namespaces/{NAMESPACE}" if resource["namespaced"] else ""
        return f"{root(manifest['apiVersion'])}{scope}/{resource['name']}"

    def path(self, manifest: Json) -> str:
        return f"{self.collection(manifest)}/{quote(str(manifest['metadata'].get('name', '')), safe='')}"

    def apply(self, manifest: Json, query: str = "") -> Response:
        return self.call("PATCH", f"{self.path(manifest)}?fieldManager=sync&force=true{query}", manifest, media=APPLY)

    def surroundings(self) -> list[Json]:
        """What a working cluster has: an account for Pods, and a class whose volumes can grow."""
        storage = {"provisioner": "disk.example.com", "allowVolumeExpansion": True}
        return [
            {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}},
            {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": "default"}},
            {"apiVersion": "storage.k8s.io/v1", "kind": "StorageClass", "metadata": {"name": "fast"}} | storage,
        ]

    def admits_pods(self) -> bool:
        """Whether no LimitRange or quota of an earlier case lingers in the server's caches."""
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": plain()}
        response = self.apply(pod, "&dryRun=All")
        return response.ok and not response.body["spec"]["containers"][0]["resources"]

    def refusal(self, case: Case) -> str | None:
        """The server's message, or `None` if it accepts the case."""
        if case.old:
            self.store(case.old)
        # A dry run allocates nothing, so it accepts any node port.
        query = "" if case.new["kind"] == "Service" else "&dryRun=All"
        if case.is_server_side:
            response = self.apply(case.new, query)
        else:
            response = self.call("POST", f"{self.collection(case.new)}?fieldManager=sync{query}", case.new)
        if case.old or (response.ok and not query):
            self.remove(case.new)
        return None if response.ok else str(response.body["message"])

    def store(self, manifest: Json) -> None:
        if not (stored := self.apply(manifest)).ok:
            raise SystemExit(f"cannot store {manifest}: {stored.body['message']}")
        if manifest["kind"] == "PersistentVolumeClaim":
            status = {"phase": "Bound", "capacity": stored.body["spec"]["resources"]["requests"]}
            self.call("PATCH", f"{self.path(manifest)}/status", {"status": status}, media=MERGE)

    def remove(self, manifest: Json) -> None:
        # The lab has no controller that would take the finalizers off.
        if self.call("DELETE", f"{self.path(manifest)}?propagationPolicy=Background").body["metadata"].get("finalizers"):
            self.call("PATCH", self.path(manifest), {"metadata": {"finalizers": None}}, media=MERGE)


def root(api_version: str) -> str:
    return f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
