"""What generators read: cluster Secrets, a Git repository and the controller's settings. Many cases share one world."""

import json
from random import Random
from typing import NamedTuple

from devtools import Json

REPOSITORY = "https://git.example.com/repo.git"
IN_CLUSTER = "https://kubernetes.default.svc"
ENVIRONMENTS = ["dev", "staging", "prod"]
PROJECTS = ["default", "shop"]

# The controller's flag for each key of argocd-cmd-params-cm.
SETTINGS = {
    "applicationsetcontroller.enable.new.git.file.globbing": "--enable-new-git-file-globbing",
    "applicationsetcontroller.enable.progressive.syncs": "--enable-progressive-syncs",
}

WORDS = ["web", "Cart_v2", "db-1", "Red Team", "a.b", "", "x/y", "1.2.3", "true", "007", 'say "hi"', "é語", "<a&b>"]
SCALARS: list[object] = [0, 1, 3, -7, 2.5, 1000000, 12345678901234567, 1e21, 1e-7, True, False, None]
ODD_YAML = [
    "tier: yes\nsize: 0x10\nextra: {a: 1_000, b: 1e3, c: 010, d: ~, e: 2024-01-02, f: '1'}\n",
    "base: &base {a: one, b: [1, 2]}\nextra:\n  <<: *base\n  b: two\n",
    "tier: first\ntier: second\nextra: {1: one, true: two, 2.5: three}\n",
    "tier: |\n  two\n  lines\nsize: >-\n  folded\n  text\r\n",
    "tier: gold\n---\ntier: [ignored\n",
    "tier: !!str 5\nvalues: {}\nextra: []\n",
    "path: own\nvalues: own\n",
]
ODD_FILES = {
    "empty": "",
    "comment": "# nothing\n",
    "null": "null\n",
    "late": "---\n---\nid: late\n",
    "marked": "# head\n---\nid: marked\n",
    "bom": "\ufeffid: bom\n",
    "none": "[]\n",
    "holes": "- null\n- id: hole\n",
    "scalar": "text\n",
    "numbers": "[1, 2]\n",
    "broken": "id: [a\n",
    "infinite": "id: x\nsize: .inf\n",
    "tabs": '{\n\t"id": "tabs"\n}\n',
}


class World(NamedTuple):
    objects: list[Json]
    files: dict[str, str]
    flags: list[str]
    clusters: list[Json]


def data(rng: Random, depth: int = 2) -> object:
    """Any JSON value. Maps draw from few keys, so that those of two generators meet."""
    roll = rng.random() if depth else 1
    if roll < 0.3:
        return {key: data(rng, depth - 1) for key in rng.sample("abc", rng.randrange(4))}
    if roll < 0.45:
        return [data(rng, depth - 1) for _ in range(rng.randrange(3))]
    return rng.choice([*WORDS, *SCALARS])


def record(rng: Random, identity: str) -> Json:
    """The parameters of a file or of a list element."""
    optional: Json = {
        "size": rng.choice(SCALARS),
        "extra": data(rng),
        "values": {key: rng.choice(WORDS) for key in rng.sample(["zone", "rev"], rng.randrange(3))},
    }
    always = {"id": identity, "env": rng.choice(ENVIRONMENTS), "tier": rng.choice(WORDS)}
    return always | {key: value for key, value in optional.items() if rng.random() < (0.3 if key == "values" else 0.8)}


def files(rng: Random) -> dict[str, str]:
    tree = {f"odd/{name}/config.yaml": text for name, text in ODD_FILES.items()}
    tree |= {"README.md": "# Not YAML: [\n", ".hidden/one/config.json": "{}", "apps/.draft/keep": ""}
    tree["top.json"] = json.dumps(record(rng, "top"))
    for name in ["web", *rng.sample(["Cart_v2", "db-1", "my app", "a.b", "[x]"], 2)]:
        tree[f"apps/{name}/config.json"] = json.dumps(record(rng, f"app{len(tree)}"), ensure_ascii=rng.random() < 0.5)
        tree[f"apps/{name}/overlays/{rng.choice(ENVIRONMENTS)}/keep"] = ""
    for name in ENVIRONMENTS:
        tree[f"envs/{name}/config.yaml"] = f"id: {name}\nenv: {name}\n{rng.choice(ODD_YAML)}"
    tree["envs/prod/eu/config.yaml"] = json.dumps(record(rng, "eu"))
    tree["lists/teams.json"] = json.dumps([record(rng, f"team{number}") for number in range(2)])
    tree["lists/nested.yaml"] = "id: nested\nitems:\n- {item: one, count: 1}\n- {item: two, count: null}\n"
    return tree


def cluster(rng: Random, number: int, name: str, server: str) -> Json:
    labels = {"env": ENVIRONMENTS[number % 3], "example.com/region": rng.choice(["eu", "us", ""]), "slot": str(number)}
    metadata: Json = {"name": f"cluster-{number}", "namespace": "argocd"}
    metadata["labels"] = {"argocd.argoproj.io/secret-type": "cluster"} | (labels if number < 3 else {})
    if rng.random() < 0.6:
        metadata["annotations"] = {"owner": rng.choice(WORDS), "example.com/rev": "v1.4.2"}
    entries = {"name": name, "server": server, "config": "{}"} | ({"project": "shop"} if rng.random() < 0.3 else {})
    return {"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": entries}


def world(rng: Random, number: int, closed_port: int) -> World:
    """Every fourth world has the settings that are off by default."""
    servers = [f"https://127.0.0.1:{closed_port}/{path}" for path in ("a", "b/", "c", "d")]
    if number % 2:
        servers[rng.randrange(3)] = IN_CLUSTER
    names = ["eu-1", "US_East.2", "lab", "bare"][: rng.choice([3, 4])]
    clusters = [cluster(rng, index, name, servers[index]) for index, name in enumerate(names)]
    settings = SETTINGS if number % 4 == 2 else {}
    parameters = {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": "argocd-cmd-params-cm", "namespace": "argocd"},
        "data": dict.fromkeys(settings, "true"),
    }
    project = {
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AppProject",
        "metadata": {"name": "shop", "namespace": "argocd"},
        "spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]},
    }
    return World([*clusters, parameters, project], files(rng), list(settings.values()), clusters)
