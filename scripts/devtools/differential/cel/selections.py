"""The Application that expressions are evaluated on, and random field selections from a policy's variables."""

import json
import random
from typing import Any

from devtools import ROOT

APPLICATION = json.loads((ROOT / "testdata/conformance/cel-object.json").read_text(encoding="utf-8"))
# The parts of the other variables that are the same for every request.
VARIABLES = {
    "object": APPLICATION,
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
MISSING_KEYS: list[str | int] = ["nope", "size", 0, 9, -1]


def step(rng: random.Random, key: str | int) -> str:
    mark = "?" if rng.random() < 0.12 else ""
    is_name = isinstance(key, str) and key.isidentifier()
    return f".{mark}{key}" if is_name and rng.random() < 0.9 else f"[{mark}{key!r}]"


def path(rng: random.Random) -> str:
    """A selection such as `object.spec.sources[0]`. Most steps name a field that exists."""
    text = rng.choice(["object"] * 10 + list(VARIABLES))
    value: Any = VARIABLES[text]
    for depth in range(10):
        keys: list[str | int] = list(value if isinstance(value, dict) else [])
        keys += range(len(value)) if isinstance(value, list) else []
        # The whole object and its metadata have fields that differ between requests, so select deeper.
        if depth >= 2 and rng.random() < (0.25 if keys else 0.9):
            break
        if keys and rng.random() < 0.95:
            key = rng.choice(keys + ["spec"] * 8 if value is APPLICATION else keys)
            value = value[key]
        else:
            key, value = rng.choice(MISSING_KEYS), None
        text += step(rng, key)
    return text
