"""Generates typed CEL expressions from the templates."""

import random
import re

from devtools.differential.cel import selections
from devtools.differential.cel.strings import STRINGS, literal
from devtools.differential.cel.templates import ANY, FIELDS, LEAVES, TEMPLATES

SCALARS = ["bool", "int", "int", "uint", "double", *["string"] * 3, "bytes", "duration", "timestamp", "dyn"]
OPAQUE = ["url", "quantity", "ip", "cidr", "semver"]
# How to turn a value that `format` cannot print into one that it can.
PRINTABLE = {
    "url": "[{}].map(u, [u.getScheme(), u.getHost(), u.getEscapedPath()])",
    "quantity": "[{}].map(q, [dyn(q.asApproximateFloat() * 1e9), dyn(q.isInteger())])",
    "ip": "string({})",
    "cidr": "string({})",
    "semver": "[{}].map(v, [v.major(), v.minor(), v.patch()])",
    "double": "string({})",
    "optional": "[?{}]",
}
TYPOS = ["", "", *"()[]{},.?:'=&!-", " in ", " if ", "x", "1", "\n", "é"]
PLACEHOLDER = re.compile(r"<(@?[\w()]+)((?: \w+:[\w()]+)*)>")


class Generator:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng
        # The chances that a subexpression is wrapped in `dyn`, and that the type checker should reject it.
        self.dyn_chance = self.type_error_chance = 0.0
        self.depth = 0

    def expression(self, well_typed: bool) -> str:
        """A validation. Most make the server quote a value in an error, so that the whole value is compared."""
        self.dyn_chance = self.rng.choice([0.03, 0.03, 0.1, 0.5])
        self.type_error_chance = 0 if well_typed else self.rng.choice([0, 0, 0, 0, 0.1])
        common = ["bool", "bool", "int", "string", "list(string)", "map(list(string))"]
        kind = self.rng.choice(common + [self.kind()] * 5)
        self.depth = self.rng.choice([1, 1, 2, 2, 3, 4])
        text = self.of_type(kind, self.depth, {})
        if kind != "bool":
            shown = PRINTABLE.get(kind.partition("(")[0], "{}").format(text)
            text = f"{{'': true}}['%s'.format([[dyn({shown})]])]"
        if not well_typed and self.rng.random() < 0.04:
            at = self.rng.randint(0, len(text))
            text = text[:at] + self.rng.choice(TYPOS) + text[at + self.rng.randint(0, 1) :]
        return text

    def kind(self) -> str:
        if self.rng.random() < 0.25:
            return f"{self.rng.choice(['list', 'list', 'map', 'optional'])}({self.kind()})"
        return self.rng.choice(OPAQUE if self.rng.random() < 0.15 else SCALARS)

    def of_type(self, kind: str, depth: int, scope: dict[str, str]) -> str:
        chance = self.rng.random()
        variables = [name for name, bound in scope.items() if bound == kind]
        if variables and chance < (0.7 if depth <= 0 else 0.3):
            return self.rng.choice(variables)
        if self.rng.random() < self.type_error_chance:
            return self.of_type(self.kind(), depth - 1, scope)
        if depth < self.depth and self.rng.random() < self.dyn_chance or kind == "dyn" and chance > 0.5:
            wrapped = f"dyn({self.of_type(self.rng.choice([kind, self.kind()]), depth - 1, scope)})"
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

        def expand(placeholder: re.Match[str]) -> str:
            if placeholder[1] == "path":
                return selections.path(self.rng)
            if placeholder[1].startswith("@"):
                return literal(self.rng, STRINGS[placeholder[1][1:]](self.rng))
            bound = {name: concrete(kind) for name, kind in (pair.split(":") for pair in placeholder[2].split())}
            return self.of_type(concrete(placeholder[1]), depth - self.rng.choice([1, 1, 2]), scope | bound)

        return PLACEHOLDER.sub(expand, template)
