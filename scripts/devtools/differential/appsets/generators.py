"""Random generators, each with the parameters that it gives."""

import json
from collections.abc import Callable
from typing import NamedTuple

from devtools import Json
from devtools.differential.appsets.texts import Parameter, Texts
from devtools.differential.appsets.world import ENVIRONMENTS, ODD_FILES, REPOSITORY, WORDS, World, record

RECORD: list[Parameter] = [("id",), ("env",), ("tier",), ("size",), ("extra",)]
DIRECTORIES = ["apps/*", "envs/*", "apps/*/overlays/*", "envs/[dp]*", "envs/???", "apps/web", "[ae]*", "envs/[^d]*"]
ODD_DIRECTORIES = ["apps/**", "apps/*/", "./apps/*", "/apps/*", "apps/[", "apps/\\[x]", ".*/*", "", "envs/{dev,prod}"]
FILES = ["apps/*/config.json", "envs/*/config.yaml", "envs/**/config.yaml", "lists/teams.json", "top.json"]
FILES += ["./envs/dev/*.yaml", "envs/[!d]*/config.y?ml", "**/eu/config.yaml", "apps/**.json"]
ODD_PATTERNS = ["envs", "envs/", "envs/*", "envs/*/", "/top.json", "../top.json", "envs/../top.json", "envs//dev/*"]
ODD_PATTERNS += ["envs/{dev,prod}/*.yaml", "envs/[", "envs/[[:lower:]]ev/*", "apps/[x]/config.json", "", "*.json"]
ODD_PATTERNS += [":(glob)envs/*/config.yaml", ":/top.json", ":(icase)TOP.json", "envs/{dev", "top.json/", "envs/**"]


class Generator(NamedTuple):
    entry: Json
    # The parameters that tell its results apart, and are fit for a name.
    identity: list[Parameter]
    parameters: list[Parameter]


class Generators:
    def __init__(self, texts: Texts, world: World) -> None:
        self.texts, self.rng, self.world = texts, texts.rng, world
        self.chance, self.dares = texts.chance, texts.dares

    def any(self, depth: int = 0, outer: Generator | None = None) -> Generator:
        """`outer` is the first generator of the matrix whose second this is."""
        leaves: list[Callable[[Generator | None], Generator]] = [self.list_, self.clusters, self.directories]
        if self.chance([0.5, 0.15, self.texts.risk, 0][depth]):
            generator = self.rng.choice([self.matrix, self.merge])(depth)
        else:
            generator = self.rng.choice([*leaves, self.list_, self.files])(outer)
        if self.chance(0.08):
            keys = [".".join(parameter) for parameter in generator.parameters]
            generator.entry["selector"] = self.selector([key for key in keys if "[" not in key or self.dares()])
        if self.dares() and self.chance(0.3):
            generator.entry.update(self.list_(None).entry)
        return generator

    def selector(self, keys: list[str]) -> Json:
        key = "env" if "env" in keys and self.chance(0.5) else self.rng.choice(keys or ["env"])
        values = self.rng.sample([*ENVIRONMENTS, "web", "eu", "1", "true", ""], 4)
        if self.dares():
            odd: list[Json] = [{"operator": "in", "values": values}, {"operator": "Exists", "values": values}]
            odd += [{"operator": "In"}]
            odd += [{"operator": "NotIn", "values": ["<nil>", "*", "a b"]}, {"operator": "Exists", "key": "a b"}]
            return {"matchExpressions": [{"key": key, **self.rng.choice(odd)}]}
        if self.chance(0.25):
            return {"matchLabels": self.rng.choice([{key: self.rng.choice(ENVIRONMENTS)}, {}])}
        operator = self.rng.choice(["In", "NotIn", "NotIn", "Exists", "Exists", "DoesNotExist"])
        return {"matchExpressions": [{"key": key, "operator": operator, "values": values if "In" in operator else []}]}

    def element(self, identity: str) -> Json:
        element = record(self.rng, identity)
        if self.texts.is_go or (self.dares() and self.chance(0.3)):
            return element
        return element | {"size": self.rng.choice(WORDS), "extra": self.rng.choice(WORDS)}

    def list_(self, outer: Generator | None) -> Generator:
        elements = [self.element(f"e{number}") for number in range(self.rng.choice([0, *[1, 2, 2, 3] * 5]))]
        parameters, key = RECORD, "id"
        if outer:
            # Without `goTemplate`, a matrix refuses a key that both of its generators have.
            kept = 0.5 if self.texts.is_go else self.texts.risk
            names = {name: name if self.chance(kept) else f"{name}2" for name in ["env", "tier", "size", "extra"]}
            names["id"] = key = f"id{self.rng.randrange(1000)}"
            parameters = [(name,) for name in names.values()]
            elements = [{names.get(name, name): value for name, value in element.items()} for element in elements]
            for element in elements if self.chance(0.4) else []:
                element[names["tier"]] = self.texts.text(outer.parameters)
        if self.dares():
            elements.append(self.rng.choice([{}, {"values": "text"}, {"values": {}}, *elements]))
        body: Json = {"elements": elements}
        if self.chance(0.15):
            cut = self.rng.randrange(len(elements) + 1)
            text = (
                self.rng.choice(["a: b", "[1]", "[null]", "- [", " "]) if self.dares() else json.dumps(elements[cut:])
            )
            body = {"elements": elements[:cut], "elementsYaml": text.replace("}}", "} }")}
        return Generator({"list": body}, [(key,)], parameters)

    def with_values(self, generator: Generator, outer: Generator | None) -> Generator:
        if not self.chance(0.4):
            return generator
        known = generator.parameters + (outer.parameters if outer and self.chance(0.3) else [])
        keys = self.rng.sample(["zone", "rev"], self.rng.randrange(1, 3))
        next(iter(generator.entry.values()))["values"] = {key: self.texts.text(known) for key in keys}
        return generator._replace(parameters=[*generator.parameters, ("values",), *(("values", key) for key in keys)])

    def clusters(self, outer: Generator | None) -> Generator:
        if self.chance(0.08):
            # The controller lists several clusters in a random order.
            selector = {"matchLabels": {"slot": self.rng.choice(["0", "1", "none"])}}
            flat = Generator({"clusters": {"flatList": True, "selector": selector}}, [], [("name",)])
            return self.with_values(flat, None)._replace(parameters=[("clusters",)])
        body: Json = {}
        parameters: list[Parameter] = [("name",), ("nameNormalized",), ("server",), ("project",)]
        if outer and ("env",) in outer.parameters and self.chance(0.5):
            body["selector"] = {"matchLabels": {"env": self.texts.tag(("env",))}}
        elif self.chance(0.6):
            body["selector"] = self.selector(["env", "example.com/region", "argocd.argoproj.io/secret-type"])
        if body or self.dares() or not self.texts.is_go:
            parameters += [("metadata", "labels", "env"), ("metadata", "labels", "example.com/region")]
            parameters += [("metadata", "labels"), ("metadata", "annotations", "owner"), ("metadata", "annotations")]
        if self.dares():
            parameters += [("metadata", "annotations", "example.com/rev")]
        return self.with_values(Generator({"clusters": body}, [("nameNormalized",)], parameters), outer)

    def git(self, kind: str, items: list[Json], content: list[Parameter], outer: Generator | None) -> Generator:
        body: Json = {"repoURL": REPOSITORY, "revision": self.rng.choice(["HEAD", "main"]), kind: items}
        path: Parameter = ("path",)
        if self.chance(0.8 if outer else 0.15):
            body["pathParamPrefix"] = f"p{self.rng.randrange(100)}"
            path = (body["pathParamPrefix"], "path")
        parameters = [*content, path, (*path, "basename"), (*path, "basenameNormalized")]
        if self.texts.is_go:
            parameters += [(*path, "path"), (*path, "segments"), (*path, "segments", "0")]
        else:
            parameters += [(*path[:-1], "path[0]"), (*path[:-1], "path[1]")]
        parameters += [(*path, "filename"), (*path, "filenameNormalized")] if kind == "files" else []
        identity = content[:1] or [(*path, "basenameNormalized")]
        return self.with_values(Generator({"git": body}, identity, parameters), outer)

    def directories(self, outer: Generator | None) -> Generator:
        items: list[Json] = [{"path": self.rng.choice(ODD_DIRECTORIES if self.chance(0.12) else DIRECTORIES)}]
        if outer and ("env",) in outer.parameters and self.chance(0.5):
            items = [{"path": "envs/" + self.texts.tag(("env",))}]
        if self.chance(0.25):
            other = self.rng.choice(["apps/web", "*/d*", "envs/prod/*"])
            items.insert(self.rng.randrange(2), {"path": other, "exclude": self.chance(0.7)})
        return self.git("directories", [] if self.dares() and self.chance(0.2) else items, [], outer)

    def files(self, outer: Generator | None) -> Generator:
        def pattern() -> str:
            return self.rng.choice(ODD_PATTERNS if self.chance(0.2) else FILES)

        if self.chance(0.12):
            return self.git("files", [{"path": f"odd/{self.rng.choice(list(ODD_FILES))}/*"}], [], outer)
        items: list[Json] = [{"path": pattern()}]
        if outer and ("env",) in outer.parameters and self.chance(0.5):
            items = [{"path": f"envs/{self.texts.tag(('env',))}/config.yaml"}]
        if self.chance(0.25):
            items.insert(self.rng.randrange(2), {"path": pattern(), "exclude": self.chance(0.7)})
        nested: list[Parameter] = [] if self.texts.is_go else [("extra", "a"), ("extra", "0"), ("extra", "b", "1")]
        return self.git("files", items, RECORD + nested, outer)

    def matrix(self, depth: int) -> Generator:
        if self.texts.is_go and self.chance(0.06):
            first = self.git("files", [{"path": "lists/nested.yaml"}], [("id",), ("items",)], None)
            text = self.rng.choice(["{{ .items | toJson }}", "{{ toYaml .items }}", "{{ .items }}"])
            second = Generator({"list": {"elements": [], "elementsYaml": text}}, [("item",)], [("item",), ("count",)])
        else:
            first = self.any(depth + 1)
            second = self.any(depth + 1, first)
        entries = [first.entry, second.entry]
        if self.dares():
            entries = self.rng.choice([entries[:1], [*entries, first.entry], [first.entry, {}], entries[::-1]])
        if depth and self.dares():
            # The API server does not check a nested matrix or merge.
            odd: list[Json] = [{"clusters": {"values": {"a": 1}}}, {"list": {"elements": {}}}, {"List": {"typo": 1}}]
            entries = [first.entry, self.rng.choice(odd)]
        body = {"generators": entries}
        return Generator({"matrix": body}, first.identity + second.identity, first.parameters + second.parameters)

    def merge(self, depth: int) -> Generator:
        base = self.any(depth + 1)
        # With `goTemplate`, a nested parameter cannot be a merge key.
        while self.texts.is_go and any(len(parameter) > 1 for parameter in base.identity) and not self.dares():
            base = self.any(depth + 1)
        keys = [".".join(parameter) for parameter in base.identity] or ["id"]
        entries = [base.entry]
        for _ in range(self.rng.choice([1, 1, 2])):
            if "clusters" in base.entry and self.chance(0.4):
                entries.append(self.clusters(None).entry)
            else:
                entries.append({"list": {"elements": self.overrides(keys)}})
        body = {"generators": entries, "mergeKeys": keys}
        if self.dares():
            body |= self.rng.choice([{"generators": entries[:1]}, {"mergeKeys": []}, {"mergeKeys": ["env"]}])
        return Generator({"merge": body}, base.identity, [*base.parameters, ("tier",), ("extra",)])

    def overrides(self, keys: list[str]) -> list[Json]:
        """List elements that are likely to meet a result of the first generator of a merge."""
        identities = {"nameNormalized": ["eu-1", "lab"], "path.basenameNormalized": ["web", "prod"]}
        candidates = self.rng.choice([["e0", "e1"], ["e0", "prod"], ["top", "e0"]])
        elements = []
        for number in range(self.rng.randrange(1, 3)):
            element = self.element("override") | {key: identities.get(key, candidates)[number] for key in keys}
            if self.texts.is_go and self.chance(0.15):
                element["metadata"] = self.rng.choice([{"labels": {"env": "x"}}, {"labels": {}}, {"own": 1}, None])
            elements.append(element)
        return elements
