"""Checks that schemas/ agrees with Argo CD's own CRDs: fields, types, required lists, enums and bounds."""

import sys
from collections.abc import Iterator
from pathlib import Path

from devtools import Json, argoplan, argument_parser
from devtools.schemas.openapi import KINDS, openapi

# Keywords that do not affect which objects are valid.
IGNORED = {("format", "int64"), ("x-kubernetes-list-type", "atomic"), ("x-kubernetes-map-type", "atomic")}


def differences(ours: Json, theirs: Json, path: str) -> Iterator[str]:
    for keyword in sorted((ours.keys() | theirs.keys()) - {"description"}):
        mine, other = ours.get(keyword), theirs.get(keyword)
        if keyword == "required":
            mine, other = sorted(mine or []), sorted(other or [])
        if keyword == "properties" and mine and other:
            for name in sorted(mine.keys() | other.keys()):
                if name in mine and name in other:
                    yield from differences(mine[name], other[name], f"{path}.{name}")
                else:
                    yield f"{path}.{name}: only in {'schemas/' if name in mine else 'the CRD'}"
        elif keyword in ("items", "additionalProperties") and isinstance(mine, dict) and isinstance(other, dict):
            yield from differences(mine, other, f"{path}[]")
        elif mine != other and (mine is not None or (keyword, str(other)) not in IGNORED):
            yield f"{path}: {keyword} is {mine!r} in schemas/ and {other!r} in the CRD"


def read_crds(binary: Path, directory: Path) -> dict[str, Json]:
    items = argoplan.run(binary, ["render", "-f", str(directory.resolve())], {}, codes=(0,))["items"]
    return {item["spec"]["names"]["kind"]: item for item in items if item["kind"] == "CustomResourceDefinition"}


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("directory", type=Path, help="a folder of CRDs, such as manifests/crds of Argo CD")
    parser.add_argument("--binary", type=Path, default=Path("target/debug/argoplan"), help="parses the CRDs")
    options = parser.parse_args()
    crds = read_crds(options.binary, options.directory)
    found = [f"{kind}: there is no CRD" for kind in KINDS if kind not in crds]
    for kind in (kind for kind in KINDS if kind in crds):
        for version in crds[kind]["spec"]["versions"]:
            found += differences(openapi(kind), version["schema"]["openAPIV3Schema"], kind)
    print("\n".join(found) or f"the schemas of {', '.join(KINDS)} agree with the CRDs")
    sys.exit(1 if found else 0)
