"""The object that expressions are evaluated over, and random ways into it."""

import json
import random
from pathlib import Path
from typing import Any

SUBJECT = json.loads((Path(__file__).parents[4] / "testdata/conformance/cel-object.json").read_text(encoding="utf-8"))
# The parts of the other variables that are the same for every request.
ROOTS = {
    "object": SUBJECT,
    "oldObject": None,
    "request": {
        "kind": {"group": "", "kind": ""},
        "requestResource": {"resource": "", "version": ""},
        "subResource": "",
        "userInfo": {"groups": ["", ""], "uid": "", "extra": {"a": [""]}},
        "options": {"kind": "", "apiVersion": ""},
    },
    "namespaceObject": {
        "metadata": {"labels": {"kubernetes.io/metadata.name": ""}, "annotations": {"a": ""}, "generation": 0},
        "spec": {"finalizers": [""]},
        "status": {"phase": "", "conditions": [{"type": ""}]},
    },
}
ASTRAY: list[str | int] = ["nope", "size", 0, 9, -1]


def step(rng: random.Random, key: str | int) -> str:
    mark = "?" if rng.random() < 0.12 else ""
    is_name = isinstance(key, str) and key.isidentifier()
    return f".{mark}{key}" if is_name and rng.random() < 0.9 else f"[{mark}{key!r}]"


def path(rng: random.Random) -> str:
    """A selection that mostly follows what is there, and now and then goes astray."""
    text = rng.choice(["object"] * 10 + list(ROOTS))
    value: Any = ROOTS[text]
    for depth in range(10):
        keys: list[str | int] = list(value if isinstance(value, dict) else [])
        keys += range(len(value)) if isinstance(value, list) else []
        # The whole object and its metadata hold what the server makes up anew for each request.
        if depth >= 2 and rng.random() < (0.25 if keys else 0.9):
            break
        if keys and rng.random() < 0.95:
            key = rng.choice(keys + ["spec"] * 8 if value is SUBJECT else keys)
            value = value[key]
        else:
            key, value = rng.choice(ASTRAY), None
        text += step(rng, key)
    return text
