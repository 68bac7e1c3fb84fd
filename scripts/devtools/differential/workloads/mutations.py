"""Changes to a manifest that know its schema and how people mistype, but none of the server's rules."""

import random
import re
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from devtools import Json

NUMBERS = [-1, 0, 0, 1, 2, 3, 10, 64, 100, 101, 644, 777, 3601, 8080, 30081, 65535, 65536, 100_001, 2**31 - 1, 2**31]
WORDS = ["", "app", "other", "http", "Cart", "my_app", "a.b", "-a", "a-", "a b", "9lives", "80", "a/b", "a:b", "é"]
WORDS += ["example.com/a", "*", "..", "None", "1.2+3", "{{ .Values.a }}", "a" * 16, "a" * 64, "a" * 254]
QUANTITIES = [0, 1, 0.5, "0", "-1", "100m", "1500m", "2", "1G", "1Gi", "1024Mi", "5Gi", "20Gi", "1e3", "1GB", "1.5"]
AMOUNTS = [0, 1, -1, 80, 70000, "0%", "50%", "100%", "150%", "1.5%", "1", "8080", "http", "web_ui", ""]
KEYS = [*WORDS, "cpu", "memory", "storage", "gpu", "hugepages-2Mi", "ephemeral-storage", "limits.cpu", "job-name"]
# Plausible values, right and wrong, by a pattern for the field's name.
BY_NAME = {
    "schedule$": "*/5 * * * *|0 0 * * 7|0 0 * * SUN|@daily|@every 5m|@reboot|0 15 3 * * *|* * * *|60 * * * *|0 0 L * *"
    "|TZ=UTC 0 1 * * *|0 22-2 * * *|0 0 ? * *|*/0 * * * *|0 0 1 jan-mar *|0 0 0 * *",
    "timeZone": "UTC|Etc/UTC|America/New_York|europe/berlin|Local|CET|PST|+02:00|Mars/Olympus",
    "(?i)ips?$|cidr|except|ranges|nameservers|addresses": "192.0.2.8|10.96.0.11|10.0.0.0/8|10.1.2.3/16|0.0.0.0/0|None"
    "|127.0.0.1|169.254.0.1|0.0.0.0|192.0.2|010.0.0.1|2001:db8::1|2001:db8::/32|10.0.0.0/33|db.example.com",
    "(?i)host|externalName|searches": "a.example.com|*.example.com|a.*.com|Shop.example.com|example.com.|192.0.2.1"
    "|example.com:443|https://example.com|_sip.example.com|.",
    "fieldPath": "metadata.name|metadata.labels|metadata.annotations['a/b']|metadata.labels.app|spec.nodeName"
    "|status.phase",
    "^resource$": "requests.cpu|limits.ephemeral-storage|memory|limits.nvidia.com/gpu|requests.hugepages-2Mi",
    "(?i)path": "/|/data|data|a/b|../a|/a/../b|..data|/a//b|/api/*|/a(/.*)|./a",
    "^type$": "Opaque|kubernetes.io/tls|kubernetes.io/dockercfg|kubernetes.io/service-account-token|Pods|Value|Pod",
    "^kind$": "Role|ClusterRole|User|ServiceAccount|StatefulSet|PersistentVolumeClaim",
    "^operator$": "In|NotIn|Exists|DoesNotExist|Equal|Equals|Gt",
    "^apiVersion$|^apiGroup$": "v1|apps/v1|apps|a/b/c|rbac.authorization.k8s.io/v1",
}
# Fields that the server fills in, or that choose where the request goes.
SKIPPED = re.compile(
    r"\.(apiVersion|kind|status|metadata\.namespace)$|.*\.metadata\.(uid|resourceVersion|generation|selfLink|"
    r"managedFields|\w+Timestamp|deletionGracePeriodSeconds)$"
)


class Place(NamedTuple):
    """One value in a manifest, which is `parent[key]`."""

    parent: Any
    key: Any
    path: str
    schema: Json

    @property
    def value(self) -> Any:
        return self.parent[self.key]

    @property
    def name(self) -> str:
        return re.sub(r"\[\d+\]$", "", self.path).rpartition(".")[2]

    def set(self, value: Any) -> None:
        self.parent[self.key] = value


class Mutator:
    """`schemas` is `components.schemas` of the server's OpenAPI documents."""

    def __init__(self, schemas: Json, rng: random.Random) -> None:
        self.schemas, self.rng = schemas, rng
        self.examples: dict[str, list[Any]] = {}

    def resolve(self, schema: Json) -> Json:
        reference = schema.get("allOf", [schema])[0].get("$ref", "").rpartition("/")[2]
        return self.schemas[reference] | {"title": reference.rpartition(".")[2]} if reference else schema

    def places(self, parent: Any, key: Any, path: str, schema: Json) -> Iterator[Place]:
        if SKIPPED.match(path):
            return
        schema, value = self.resolve(schema), parent[key]
        yield Place(parent, key, path, schema)
        if isinstance(value, dict):
            for name in value:
                below = schema.get("properties", {}).get(name) or schema.get("additionalProperties", {})
                yield from self.places(value, name, f"{path}.{name}", below)
        elif isinstance(value, list):
            for index in range(len(value)):
                yield from self.places(value, index, f"{path}[{index}]", schema.get("items", {}))

    def learn(self, manifest: Json, schema: Json) -> None:
        """Remembers the values of a valid manifest, to graft them into others."""
        for place in self.places([manifest], 0, "", schema):
            self.examples.setdefault(example_key(place.name, place.schema), []).append(place.value)

    def invent(self, name: str, schema: Json, depth: int = 0) -> Any:
        """A value of the schema's type."""
        rng, schema = self.rng, self.resolve(schema)
        examples = self.examples.get(example_key(name, schema))
        if examples and rng.random() < 0.4:
            return copy(rng.choice(examples))
        if schema.get("title") in ("Quantity", "IntOrString"):
            return rng.choice(QUANTITIES if schema["title"] == "Quantity" else AMOUNTS)
        if "enum" in schema and rng.random() < 0.8:
            return rng.choice(schema["enum"])
        if fields := schema.get("properties"):
            chances = {key: 0.9 if key in schema.get("required", []) else 1.5 / len(fields) for key in fields}
            chosen = [key for key in fields if depth < 4 and rng.random() < chances[key] and is_settable(name, key)]
            return {key: self.invent(key, fields[key], depth + 1) for key in chosen}
        if schema.get("type") == "object":
            return {rng.choice(KEYS): self.invent(name, schema.get("additionalProperties", {}), depth + 1)}
        if schema.get("type") == "array":
            return [self.invent(name, schema["items"], depth + 1) for _ in range(rng.choice([1, 1, 2]))]
        if schema.get("type") == "integer":
            return rng.choice(NUMBERS)
        if schema.get("type") == "boolean":
            return rng.random() < 0.6
        fitting = [values.split("|") for pattern, values in BY_NAME.items() if re.search(pattern, name)]
        return rng.choice(fitting[0] if fitting and rng.random() < 0.8 else rng.choice([WORDS, ["app", "other"]]))

    def mutate(self, manifest: Json, schema: Json) -> str:
        """Makes one change in place, and says which."""
        places = list(self.places([manifest], 0, "", schema))
        kinds: dict[Callable[[Place], bool], int] = {self.replace: 8, self.add: 8, self.remove: 4, self.misspell: 3}
        kinds |= {self.repeat: 2, self.rename: 1, self.empty: 1, self.retype: 1}
        change = self.rng.choices(list(kinds), list(kinds.values()))[0]
        for place in self.rng.sample(places, len(places)):
            if (place.path not in ("", ".metadata") or change == self.add) and change(place):
                return f"{change.__name__} {place.path or '.'}"
        return self.mutate(manifest, schema)

    def replace(self, place: Place) -> bool:
        old = place.value
        place.set(self.invent(place.name, place.schema))
        return bool(place.value != old)

    def add(self, place: Place) -> bool:
        fields = place.schema.get("properties", {})
        if not isinstance(place.value, dict):
            return False
        absent = [key for key in fields if key not in place.value and not SKIPPED.match(f"{place.path}.{key}")]
        if absent:
            key = self.rng.choice(absent)
            place.value[key] = self.invent(key, fields[key])
        elif not fields:
            place.value[self.rng.choice(KEYS)] = self.invent(place.name, place.schema.get("additionalProperties", {}))
        return bool(absent or not fields)

    def remove(self, place: Place) -> bool:
        del place.parent[place.key]
        return True

    def misspell(self, place: Place) -> bool:
        if not isinstance(text := place.value, str):
            return False
        spellings = [text.lower(), text.upper(), text.title(), text[:-1], text[1:], f"{text} ", f"{text}\n", f"/{text}"]
        spellings += [f"{text}_v2", f"{text}.v2", f"{text}-", text.ljust(self.rng.choice([53, 63, 64]), "x")]
        place.set(self.rng.choice(spellings))
        return bool(place.value != text)

    def repeat(self, place: Place) -> bool:
        """Copies an item, and may change the copy."""
        if not isinstance(place.key, int):
            return False
        place.parent.append(twin := copy(place.value))
        if isinstance(twin, dict) and twin and self.rng.random() < 0.6:
            key = self.rng.choice(list(twin))
            twin[key] = self.invent(key, place.schema.get("properties", {}).get(key, {}))
        return True

    def rename(self, place: Place) -> bool:
        if not isinstance(key := place.key, str):
            return False
        place.parent[self.rng.choice([key.lower(), f"{key}s", key[:-1], self.rng.choice(KEYS)])] = place.parent.pop(key)
        return key not in place.parent

    def empty(self, place: Place) -> bool:
        place.set(self.rng.choice([None, type(place.value)()]))
        return True

    def retype(self, place: Place) -> bool:
        value = place.value
        scalar = self.rng.choice([7, True, 1.5]) if isinstance(value, str) else str(value).lower()
        place.set(value[0] if isinstance(value, list) and value else [value] if isinstance(value, dict) else scalar)
        return True


def is_settable(parent: str, key: str) -> bool:
    return not SKIPPED.match(f"any.{parent}.{key}")


def example_key(name: str, schema: Json) -> str:
    return str(schema["title"] if "properties" in schema and "title" in schema else (name, schema.get("type")))


def copy(value: Any) -> Any:
    """A deep copy that shares nothing, even where the original holds one value twice."""
    if isinstance(value, dict):
        return {key: copy(item) for key, item in value.items()}
    return [copy(item) for item in value] if isinstance(value, list) else value
