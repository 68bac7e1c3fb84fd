"""Writes and reads the lab's kubeconfig. It is JSON, so that no YAML parser is needed."""

import json
import sys
from pathlib import Path
from typing import NamedTuple


class Kubeconfig(NamedTuple):
    port: int
    certificate_authority: str
    token: str

    def write(self, path: Path) -> None:
        cluster = {"server": f"https://127.0.0.1:{self.port}", "certificate-authority": self.certificate_authority}
        lists = {
            "clusters": [{"name": "lab", "cluster": cluster}],
            "users": [{"name": "admin", "user": {"token": self.token}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "admin", "namespace": "argocd"}}],
        }
        path.write_text(json.dumps({"apiVersion": "v1", "kind": "Config", "current-context": "lab", **lists}))

    @staticmethod
    def read(path: Path) -> "Kubeconfig":
        """Accepts only a server on loopback, because the tests grant cluster-admin and create policies that deny."""
        try:
            document = json.loads(path.read_bytes())
            cluster, user = document["clusters"][0]["cluster"], document["users"][0]["user"]
            port = int(cluster["server"].removeprefix("https://127.0.0.1:"))
            return Kubeconfig(port, cluster["certificate-authority"], user["token"])
        except (OSError, ValueError, LookupError):
            sys.exit(f"{path} is not the kubeconfig of a lab on loopback")
