"""Generates typed CEL expressions from the templates."""

import random
import re

import selections
from strings import TEXTS, literal
from templates import ANY, FIELDS, LEAVES, TEMPLATES

SCALARS = [
    "bool",
    "int",
    "int",
    "uint",
    "double",
    "string",
    "string",
    "string",
    "bytes",
    "duration",
    "timestamp",
    "dyn",
]
OPAQUE = ["url", "quantity", "ip", "cidr", "semver"]
SHOWN = {
    "url": "[{}].map(u, [u.getScheme(), u.getHost(), u.getEscapedPath()])",
    "quantity": "[{}].map(q, [dyn(q.asApproximateFloat() * 1e9), dyn(q.isInteger())])",
    "ip": "string({})",
    "cidr": "string({})",
    "semver": "[{}].map(v, [v.major(), v.minor(), v.patch()])",
    "double": "string({})",
    "optional": "[{}].unwrapOpt()",
}
TYPOS = [
    "",
    "",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ",",
    ".",
    "?",
    ":",
    "'",
    "=",
    "&",
    "!",
    "-",
    " in ",
    " if ",
    "x",
    "1",
    "\n",
    "é",
]
HOLE = re.compile(r"<(@?[\w()]+)((?: \w+:[\w()]+)*)>")


class Generator:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        # The chances that a part is of any type at run time, and that it is of the wrong type for the checker.
        self.wildness = self.sloppiness = 0.0
        self.depth = 0

    def expression(self, well_typed: bool) -> str:
        """A validation. Most make the server quote a value in an error, so that more than one bit is compared."""
        self.wildness = self.rng.choice([0.03, 0.03, 0.1, 0.5])
        self.sloppiness = 0 if well_typed else self.rng.choice([0, 0, 0, 0, 0.1])
        kind = self.rng.choice(
            ["bool", "bool", "int", "string", "list(string)", "map(list(string))", *[self.kind()] * 5]
        )
        self.depth = self.rng.choice([1, 1, 2, 2, 3, 4])
        text = self.of(kind, self.depth, {})
        if kind != "bool":
            shown = SHOWN.get(kind.partition("(")[0], "{}").format(text)
            text = f"{{'': true}}['%s'.format([[dyn({shown})]])]"
        if not well_typed and self.rng.random() < 0.04:
            at = self.rng.randint(0, len(text))
            text = text[:at] + self.rng.choice(TYPOS) + text[at + self.rng.randint(0, 1) :]
        return text

    def kind(self) -> str:
        if self.rng.random() < 0.25:
            return f"{self.rng.choice(['list', 'list', 'map', 'optional'])}({self.kind()})"
        return self.rng.choice(OPAQUE if self.rng.random() < 0.15 else SCALARS)

    def of(self, kind: str, depth: int, scope: dict[str, str]) -> str:
        chance = self.rng.random()
        variables = [name for name, bound in scope.items() if bound == kind]
        if variables and chance < (0.7 if depth <= 0 else 0.3):
            return self.rng.choice(variables)
        if self.rng.random() < self.sloppiness:
            return self.of(self.kind(), depth - 1, scope)
        if depth < self.depth and self.rng.random() < self.wildness or kind == "dyn" and chance > 0.5:
            wrapped = f"dyn({self.of(self.rng.choice([kind, self.kind()]), depth - 1, scope)})"
            return selections.path(self.rng) if self.rng.random() < 0.4 else wrapped
        if chance > 0.85 and kind in FIELDS:
            return self.rng.choice(FIELDS[kind])
        family, _, inner = kind.removesuffix(")").partition("(")
        if depth <= 0:
            return self.fill(self.rng.choice(LEAVES[family]), inner or kind, 0, scope)
        if self.rng.random() < 0.12:
            return self.fill(self.rng.choice(ANY), kind, depth, scope)
        templates = TEMPLATES[family] + (TEMPLATES.get(kind, []) if inner else [])
        return self.fill(self.rng.choice(templates), inner or kind, depth, scope)

    def fill(self, template: str, same: str, depth: int, scope: dict[str, str]) -> str:
        letters = {"T": same, "U": self.kind(), "N": self.rng.choice(["int", "uint", "double"])}

        def concrete(kind: str) -> str:
            return re.sub("[TUN]", lambda letter: letters[letter[0]], kind)

        def one(hole: re.Match[str]) -> str:
            if hole[1] == "path":
                return selections.path(self.rng)
            if hole[1].startswith("@"):
                return literal(self.rng, TEXTS[hole[1][1:]](self.rng))
            bound = {name: concrete(kind) for name, kind in (pair.split(":") for pair in hole[2].split())}
            return self.of(concrete(hole[1]), depth - self.rng.choice([1, 1, 2]), scope | bound)

        return HOLE.sub(one, template)
