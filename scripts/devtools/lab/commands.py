"""The command lines of scripts/kube-lab and scripts/with-cluster."""

import os
import subprocess
import sys
from pathlib import Path

from devtools import argument_parser
from devtools.lab import control_plane

SETTINGS = """
  LAB_PORT          the first of three ports to use (default: 16443)
  KUBE_LAB_VERSION  the Kubernetes version to install from conda-forge, such as 1.30.3 (default: 1.34.3)
  KUBE_LAB_BIN      a folder with etcd, kubectl and the servers, to use instead
  KUBE_LAB_CRDS     a folder of CRDs to install (default: made from schemas/)
"""


def kube_lab() -> None:
    parser = argument_parser(f"Starts or stops a Kubernetes control plane on loopback.\n{SETTINGS}")
    parser.add_argument("action", choices=["up", "down"], help="up prints the kubeconfig's path; down deletes the data")
    parser.add_argument("directory", type=Path, help="where to keep the data, credentials and logs")
    parser.add_argument("port", type=int, nargs="?", default=control_plane.PORT, help="overrides LAB_PORT")
    options = parser.parse_args()
    if options.action == "up":
        print(control_plane.up(options.directory.resolve(), options.port))
    else:
        control_plane.down(options.directory.resolve())


def with_cluster() -> None:
    parser = argument_parser(f"Runs a command while a temporary Kubernetes control plane is up.\n{SETTINGS}")
    parser.add_argument("command", help="it finds the cluster in LAB_KUBECONFIG, and kubectl in LAB_KUBECTL")
    parser.add_argument("argument", nargs="*", default=[])
    # Flags after the command are the command's own.
    parser.parse_args(sys.argv[1:2])
    with control_plane.running() as kubeconfig:
        variables = {"LAB_KUBECONFIG": str(kubeconfig), "LAB_KUBECTL": str(control_plane.KUBECTL)}
        code = subprocess.call(sys.argv[1:], env=os.environ | variables)
    sys.exit(code if code >= 0 else 128 - code)
