"""Writes installable CRDs of Argo CD's three kinds, made from schemas/, for a test cluster."""

import json
from pathlib import Path

from devtools import Json, argument_parser
from devtools.schemas.openapi import KINDS, openapi


def crd(kind: str) -> Json:
    plural = f"{kind.lower()}s"
    version = {"name": "v1alpha1", "served": True, "storage": True, "schema": {"openAPIV3Schema": openapi(kind)}}
    if kind == "ApplicationSet":
        version["subresources"] = {"status": {}}
    names = {"kind": kind, "listKind": f"{kind}List", "plural": plural, "singular": kind.lower()}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.argoproj.io"},
        "spec": {"group": "argoproj.io", "names": names, "scope": "Namespaced", "versions": [version]},
    }


def write(directory: Path) -> Path:
    directory.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        (directory / f"{kind.lower()}-crd.json").write_text(json.dumps(crd(kind)) + "\n")
    return directory


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("directory", type=Path, help="where to write them; install with `kubectl create -f`")
    write(parser.parse_args().directory)
