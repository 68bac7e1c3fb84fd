"""The command lines of scripts/kube-lab, scripts/argo-lab and scripts/with-cluster."""

import argparse
import os
import shlex
import subprocess
import sys
from pathlib import Path

from devtools import argument_parser
from devtools.lab import argocd, control_plane

SETTINGS = """
  LAB_PORT          the first port to use (default: 16443)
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


def argo_lab() -> None:
    parser = argument_parser(
        f"Runs Argo CD {argocd.VERSION} on loopback, on {max(argocd.Port) + 1} ports. Give it only loopback URLs.\n"
        "There are no nodes, so workloads are stored but never become ready.\n"
        f"{SETTINGS}  ARGO_LAB_BIN      a folder with argocd, helm, kustomize and redis-server, to use instead\n"
    )
    actions = parser.add_subparsers(dest="action", required=True)

    def action(name: str, summary: str) -> argparse.ArgumentParser:
        subparser = actions.add_parser(name, help=summary, description=summary)
        if name != "run":
            subparser.add_argument("directory", type=Path, help="holds the data, credentials and logs")
        return subparser

    for starter in (
        action("up", "start it, and print the kubeconfig's path"),
        action("run", "the same in a temporary folder, until standard input ends"),
    ):
        starter.add_argument("port", type=int, nargs="?", default=control_plane.PORT, help="overrides LAB_PORT")
    action("down", "stop it, and delete its data")
    publish = action("publish", "commit a folder to the branch main of a repository, and print its URL")
    publish.add_argument("name", help="the repository's name")
    publish.add_argument("source", type=Path)
    restart = action("restart", "restart a controller")
    restart.add_argument("controller", choices=list(argocd.BOTH_CONTROLLERS))
    restart.add_argument("--flags", type=shlex.split, default=[], help="such as --flags='--policy create-only'")
    action("argocd", "run the argocd CLI against it").add_argument("argument", nargs=argparse.REMAINDER)

    options = parser.parse_args()
    if options.action == "run":
        with argocd.running(port=options.port) as lab:
            print(lab.kubeconfig, control_plane.KUBECTL, argocd.BIN, sep="\n", flush=True)
            sys.stdin.read()
        return
    folder = options.directory.resolve()
    match options.action:
        case "up":
            print(argocd.up(folder, options.port).kubeconfig)
        case "down":
            argocd.down(folder)
        case "publish":
            print(argocd.ArgoLab(folder).publish(options.name, options.source))
        case "restart":
            argocd.ArgoLab(folder).start_controllers({options.controller: options.flags})
        case "argocd":
            sys.exit(argocd.ArgoLab(folder).cli(options.argument))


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
