#!/usr/bin/env python3
"""Writes installable CRDs of Argo CD's three kinds, made from schemas/, for a test cluster."""

import argparse
import json
import sys
from pathlib import Path

sys.dont_write_bytecode = True

from openapi import KINDS, Json, openapi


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="where to write them; install with `kubectl create -f`")
    directory = parser.parse_args().directory
    directory.mkdir(parents=True, exist_ok=True)
    for kind in KINDS:
        (directory / f"{kind.lower()}-crd.json").write_text(json.dumps(crd(kind)) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
