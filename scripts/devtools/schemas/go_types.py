"""Reads the API types of one Kubernetes release from its Go source."""

import io
import re
import subprocess
import tarfile
from dataclasses import dataclass, field
from pathlib import Path

# For each repository, the files that declare API types.
SOURCES = {
    "api": r"\w+/v\w+",
    "apimachinery": r"pkg/apis/meta/v1",
    "apiextensions-apiserver": r"pkg/apis/apiextensions/v\w+",
    "kube-aggregator": r"pkg/apis/apiregistration/v\w+",
}
FILES = r"/(types(_jsonschema)?|register|zz_generated\.prerelease-lifecycle)\.go"
IMPORT = re.compile(r'^\s*(?:import )?(\w+ )?"(k8s\.io/[^"]+)"', re.MULTILINE)
FIELD = re.compile(r'\s*(?:\w+\s+)?(\S+)\s+`.*?json:"([^"]*)"')
REMOVED = re.compile(r"\(in \*(\w+)\) APILifecycleRemoved\(\).*\n\s*return 1, (\d+)")

Markers = dict[str, list[str]]


@dataclass
class Field:
    # Empty for an embedded struct.
    name: str
    go_type: str
    options: list[str]
    markers: Markers


@dataclass
class Type:
    markers: Markers
    # What a type that is not a struct stands for.
    underlying: str = ""
    fields: list[Field] = field(default_factory=list)


@dataclass
class Release:
    """A package is named as `apps/v1`, and a type as `apps/v1.Deployment`."""

    types: dict[str, Type] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)
    constants: dict[str, str] = field(default_factory=dict)
    # The minor version that stops serving an alpha or beta kind.
    removals: dict[str, int] = field(default_factory=dict)


def package_of(path: str) -> str:
    return "/".join(path.split("/")[-2:])


def read_types(package: str, text: str, release: Release) -> None:
    imports = {alias.strip() or path.split("/")[-1]: package_of(path) for alias, path in IMPORT.findall(text)}

    def qualify(name: re.Match[str]) -> str:
        return f"{imports.get(name[1], package)}.{name[2]}"

    def qualified(go_type: str) -> str:
        return re.sub(r"(?:(\w+)\.)?\b([A-Z]\w*)", qualify, go_type)

    markers: Markers = {}
    struct: Type | None = None
    for line in text.splitlines():
        if marker := re.match(r"\s*// ?\+([\w:-]+)=?(.*)", line):
            markers.setdefault(marker[1], []).append(marker[2].strip())
        if not line.strip() or line.lstrip().startswith("//"):
            continue
        if declared := re.match(r"type (\w+) (?:= )?(\S+)", line):
            is_struct = declared[2].startswith("struct")
            found = Type(markers, "" if is_struct else qualified(declared[2]))
            release.types[f"{package}.{declared[1]}"] = found
            struct = found if line.partition("//")[0].rstrip().endswith("{") else None
        elif line == "}":
            struct = None
        elif struct and (member := FIELD.match(line)):
            name, *options = member[2].split(",")
            for tag, setting in re.findall(r'(patch\w+):"([^"]*)"', line):
                markers[tag] = [setting]
            if name != "-":
                struct.fields.append(Field(name, qualified(member[1]), options, markers))
        elif constant := re.match(r'\s*(\w+)\s+\w+\s+= ("\w*")', line):
            release.constants[constant[1]] = constant[2]
        markers = {}


def read_release(clones: Path, minor: int, repositories: list[str]) -> Release:
    release = Release()
    for repository in repositories:
        git, tag = ["git", "-C", str(clones / repository)], f"v0.{minor}.0"
        paths = subprocess.check_output([*git, "ls-tree", "-r", "--name-only", tag], text=True).splitlines()
        paths = [path for path in paths if re.fullmatch(SOURCES[repository] + FILES, path)]
        with tarfile.open(fileobj=io.BytesIO(subprocess.check_output([*git, "archive", tag, *paths]))) as archive:
            for path in paths:
                file = archive.extractfile(path)
                text, package = file.read().decode() if file else "", package_of(path.rpartition("/")[0])
                if group := re.search(r'const GroupName = "(.*)"', text):
                    release.groups[package] = group[1]
                release.removals |= {f"{package}.{kind}": int(since) for kind, since in REMOVED.findall(text)}
                read_types(package, text, release)
    return release
