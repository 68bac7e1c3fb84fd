"""Generates typed CEL expressions over testdata/conformance/cel-object.json.

In a template, `<int>` is an expression of that type, `<bool x:int>` one that may use the variable `x`, and `<@url>` a
string literal from `texts`. `<path>` is a selection from a variable.
`T` and `U` stand for any type, and `N` for a number; each is the same throughout a template.
"""

import random
import re

import subject
from texts import TEXTS, literal

HELM = "object.spec.sources[0].helm.valuesObject"
LEAVES = {
    "bool": ["true", "false", "has(request.name)", "has(object.spec.project)", "has(object.spec.nope)"],
    "int": ["0", "1", "1", "2", "3", "-1", "7", "30", "1000000", "9223372036854775807", "-9223372036854775808", "0x10"],
    "uint": ["0u", "1u", "2u", "7u", "9223372036854775808u", "18446744073709551615u"],
    "double": ["0.0", "-0.0", "1.0", "2.5", "-1.5", "0.1", "1e6", "1234567.891", "1e-5", "1e19", "1e308", "(0.0/0.0)"],
    "string": ["<@text>", "<@text>", "<@text>", "request.name", "request.operation", "namespaceObject.metadata.name"],
    "bytes": ["b''", "b'a'", "b'web'", r"b'\xff'", "b'é'"],
    "duration": ["duration('0s')", "duration('90m')", "duration('-1.5s')", "duration('2562047h')"],
    "timestamp": ["timestamp(0)", "timestamp('2024-02-29T23:30:00.25-02:00')", "timestamp('9999-12-31T23:59:59Z')"],
    "url": ["url(<@url>)", "url('https://example.com:443/a?b=c')"],
    "quantity": ["quantity(<@quantity>)"],
    "ip": ["ip(<@ip>)", "ip('10.1.2.3')"],
    "cidr": ["cidr(<@cidr>)", "cidr('10.0.0.1/8')"],
    "semver": ["semver(<@semver>)", "semver(<@semver>, true)"],
    "list": ["[]", "[<T>]", "[<T>, <T>]", "[<T>, <T>, <T>]"],
    "map": ["{}", "{'a': <T>}", "{'web': <T>}", "{'a': <T>, 'b': <T>}"],
    "optional": ["optional.none()", "optional.of(<T>)"],
    "dyn": ["oldObject", "object.spec.nope", f"{HELM}.affinity", f"{HELM}.mixed", "object.spec.destination", "dyn(null)"],
}
FIELDS = {
    "bool": ["object.spec.syncPolicy.automated.prune", "object.spec.syncPolicy.automated.selfHeal"],
    "int": ["object.spec.revisionHistoryLimit", f"{HELM}.big", f"{HELM}.ports[0]", "object.metadata.generation"],
    "double": [f"{HELM}.ratio"],
    "string": ["object.spec.project", "object.metadata.labels.canary", "object.spec.sources[2].repoURL", "object.kind"],
    "list(int)": [f"{HELM}.ports", f"{HELM}.matrix[2]", f"{HELM}.mixed"],
    "list(double)": [f"{HELM}.weights"],
    "list(string)": ["object.spec.syncPolicy.syncOptions", f"{HELM}.allowRanges"],
    "list(dyn)": ["object.spec.sources", f"{HELM}.mixed", f"{HELM}.matrix", "object.spec.ignoreDifferences"],
    "map(string)": ["object.spec.syncPolicy.managedNamespaceMetadata.labels", "object.spec.destination"],
    "map(dyn)": [f"{HELM}.nodeSelector", f"{HELM}.resources"],
}
ANY = [
    "(<bool> ? <T> : <T>)", "<list(T)>[<int>]", "<list(T)>[0]", "<map(T)>.a", "<map(T)>[<string>]",
    "<optional(T)>.orValue(<T>)", "<optional(T)>.value()", "{1: <T>}[dyn(<N>)]", "(<bool> ? <map(T)> : <map(T)>).a",
]
ORDERED = ["<list(T)>.min()", "<list(T)>.max()"]
SUMMED = ["(<T> + <T>)", "(<T> - <T>)", "<list(T)>.sum()", *ORDERED]
NUMERIC = ["(<T> * <T>)", "(<T> / <T>)", *SUMMED]
PARTS = "FullYear Month Date DayOfMonth DayOfWeek DayOfYear Hours Minutes Seconds Milliseconds".split()
TEMPLATES = {
    "bool": [
        *["(<bool> && <bool>)", "(<bool> || <bool>)", "(<U> == <U>)", "(<U> != <U>)", "(<U> in <list(U)>)"] * 2,
        "!<bool>", "(<dyn> == <dyn>)", "(<string> in <map(U)>)", "(dyn(<N>) in [1, 2])", "(<string> in ['a', 'web'])",
        *[f"(<{kind}> {operator} <{kind}>)" for operator in ("<", ">=") for kind in ("string", "bytes", "timestamp", "dyn")],
        "(<N> <= <N>)", "(<int> > <double>)", "(<uint> < <int>)", "(<duration> > <duration>)", "(<bool> < <bool>)",
        *["has(<path>)", "(<path> == <path>)", "(<path> != null)", "(<string> in <path>)"] * 2,
        "<path>.all(x, <bool x:dyn>)", "<path>.exists(x, has(x.name) && x.name != <string>)",
        "has(<dyn>.a)", "has(<map(U)>.a)", "has(<optional(dyn)>.name)", "bool(<@truth> + '')", "(type(<U>) == type(<dyn>))",
        *[f"<list(U)>.{macro}(x, <bool x:U>)" for macro in ("all", "exists", "exists_one")] * 2,
        *[f"<list(U)>.{macro}(i, y, <bool i:int y:U>)" for macro in ("all", "exists", "existsOne")],
        "<map(U)>.all(k, <bool k:string>)", "<map(U)>.exists(k, y, <bool k:string y:U>)",
        *[f"<string>.{name}(<string>)" for name in ("contains", "startsWith", "endsWith")],
        *["<string>.matches(<@regex>)", "<string>.matches(<@regex> + '')", "matches(<string>, <@regex>)"] * 2,
        *[f"sets.{name}(<list(U)>, <list(U)>)" for name in ("contains", "equivalent", "intersects")],
        "<list(N)>.isSorted()", "<list(string)>.isSorted()", "<optional(U)>.hasValue()", "<quantity>.isInteger()",
        "isURL(<@url>)", "isIP(<@ip>)", "isCIDR(<@cidr>)", "isQuantity(<@quantity>)", "ip.isCanonical(<@ip>)",
        "isSemver(<@semver>)", "isSemver(<@semver>, <bool>)", "format.named(<string>).hasValue()",
        *[f"<ip>.is{name}()" for name in "Unspecified Loopback LinkLocalMulticast LinkLocalUnicast GlobalUnicast".split()],
        "<cidr>.containsIP(<ip>)", "<cidr>.containsIP(<@ip>)", "<cidr>.containsCIDR(<cidr>)", "<cidr>.containsCIDR(<@cidr>)",
        *[f"<{kind}>.is{name}Than(<{kind}>)" for kind in ("quantity", "semver") for name in ("Less", "Greater")],
    ],
    "int": [
        *NUMERIC, "(<int> % <int>)", "-(<int>)", "size(<string>)", "<list(U)>.size()", "size(<map(U)>)", "size(<bytes>)",
        *[f"int(<{kind}>)" for kind in ("uint", "double", "duration", "timestamp", "dyn")], "int(<@integer> + '')",
        *[f"<string>.{name}(<string>{more})" for name in ("indexOf", "lastIndexOf") for more in ("", ", <int>")],
        "<list(U)>.indexOf(<U>)", "<list(U)>.lastIndexOf(<U>)",
        *[f"<timestamp>.get{part}({zone})" for part in PARTS for zone in ("", "<@zone>")],
        *[f"<duration>.get{part}()" for part in PARTS[-4:]],
        "<quantity>.asInteger()", "sign(<quantity>)", "<quantity>.compareTo(<quantity>)", "<semver>.compareTo(<semver>)",
        "<semver>.major()", "<semver>.minor()", "<semver>.patch()", "<ip>.family()", "<cidr>.prefixLength()",
    ],
    "uint": [*NUMERIC, "(<uint> % <uint>)", "uint(<N>)", "uint(<@integer> + '')"],
    "double": [*NUMERIC, "-(<double>)", "double(<N>)", *["double(<@decimal> + '')", "<quantity>.asApproximateFloat()"] * 3],
    "string": [
        *ORDERED, "(<string> + <string>)", "<string>.charAt(<int>)", "<string>.lowerAscii()", "<string>.upperAscii()",
        *[f"string(<{kind}>)" for kind in "N bool bytes duration timestamp ip cidr dyn".split()],
        "<string>.trim()", "<string>.substring(<int>)", "<string>.substring(<int>, <int>)", "strings.quote(<string>)",
        "<string>.replace(<string>, <string>)", "<string>.replace(<string>, <string>, <int>)", "<string>.find(<@regex>)",
        "<list(string)>.join()", "<list(string)>.join(<string>)", "<string>.find('' + <@regex>)",
        *["<@clause>.format([<U>])", "<@clause>.format([<N>])", "(<@clause> + <@clause>).format([<N>, <U>])"] * 2,
        *[f"<url>.get{part}()" for part in "Scheme Host Hostname Port EscapedPath".split()],
    ],
    "bytes": [*ORDERED, "(<bytes> + <bytes>)", "bytes(<string>)"],
    "duration": [*SUMMED, "(<timestamp> - <timestamp>)", "duration(<@duration>)", *["duration(<@duration> + '')"] * 3],
    "timestamp": [
        *ORDERED, "(<timestamp> + <duration>)", "(<duration> + <timestamp>)", "(<timestamp> - <duration>)",
        "timestamp(<int>)", "timestamp(<@timestamp>)", *["timestamp(<@timestamp> + '')"] * 3,
    ],
    "url": ["url(<@url>)", "url(<@url>)", "url(<string>)"],
    "quantity": [f"<quantity>.{name}(<{kind}>)" for name in ("add", "sub") for kind in ("quantity", "int")],
    "ip": ["ip(<@ip>)", "<cidr>.ip()"],
    "cidr": ["cidr(<@cidr>)", "<cidr>.masked()"],
    "semver": ["semver(<@semver>, <bool>)"],
    "list": [
        "(<list(T)> + <list(T)>)", "<list(T)>.filter(x, <bool x:T>)", "<list(U)>.map(x, <T x:U>)",
        "<list(U)>.map(x, <bool x:U>, <T x:U>)", "<list(U)>.transformList(i, y, <T i:int y:U>)",
        "<map(U)>.transformList(k, y, <bool k:string>, <T y:U>)", "[?<optional(T)>, <T>]", "[<T>, <T>]",
        "<list(optional(T))>.unwrapOpt()", "optional.unwrap(<list(optional(T))>)",
    ],
    "list(string)": [
        "<string>.split(<string>)", "<string>.split(<string>, <int>)", "<string>.findAll(<@regex>)",
        "<string>.findAll(<@regex>, <int>)", "<map(U)>.map(k, k)", "format.named(<@format>).value().validate(<@name>).value()",
        *[f"format.{name}().validate(<@name>).orValue([])" for name in ("qualifiedName", "dns1123LabelPrefix", "datetime")],
        "format.named(<@format>).value().validate(<@name>).orValue([])", "format.uri().validate(<@url>).orValue([])",
    ],
    "map": [
        "{<string>: <T>}", "{<string>: <T>, ?'a': <optional(T)>}", "<map(U)>.transformMap(k, y, <T k:string y:U>)",
        "<map(T)>.transformMap(k, y, <bool k:string y:T>, y)", "<list(U)>.transformMapEntry(i, y, <map(T) i:int y:U>)",
        "<list(T)>.transformMapEntry(i, y, <bool i:int y:T>, {string(i): y})",
    ],
    "map(list(string))": ["<url>.getQuery()"] * 20,
    "optional": [
        "optional.of(<T>)", "optional.ofNonZeroValue(<T>)", "<map(T)>.?a", "<map(T)>[?<string>]", "<list(T)>[?<int>]",
        "<list(T)>.first()", "<list(T)>.last()", "<optional(T)>.or(<optional(T)>)", "<optional(map(T))>.a",
        "<optional(list(T))>[0]", "<optional(U)>.optMap(x, <T x:U>)", "<optional(U)>.optFlatMap(x, <optional(T) x:U>)",
    ],
    "optional(dyn)": ["object.?spec.?project", "object.spec.?sources[?<int>].chart", "oldObject.?spec", "<dyn>.?name"] * 2,
    "dyn": ["dyn(<U>)", "dyn(<U>)", "<dyn>.name", "<list(dyn)>[<int>]", "(<dyn> + <dyn>)", "<dyn>[dyn(<N>)]"],
}
SCALARS = "bool int int uint double string string string bytes duration timestamp dyn".split()
OPAQUE = "url quantity ip cidr semver".split()
SHOWN = {
    "url": "[{}].map(u, [u.getScheme(), u.getHost(), u.getEscapedPath()])",
    "quantity": "[{}].map(q, [dyn(q.asApproximateFloat() * 1e9), dyn(q.isInteger())])",
    "ip": "string({})",
    "cidr": "string({})",
    "semver": "[{}].map(v, [v.major(), v.minor(), v.patch()])",
    "double": "string({})",
    "optional": "[{}].unwrapOpt()",
}
TYPOS = ["", "", "(", ")", "[", "]", "{", "}", ",", ".", "?", ":", "'", "=", "&", "!", "-", " in ", " if ", "x", "1", "\n", "é"]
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
        kind = self.rng.choice(["bool", "bool", "int", "string", "list(string)", "map(list(string))", *[self.kind()] * 5])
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
            return subject.path(self.rng) if self.rng.random() < 0.4 else wrapped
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
                return subject.path(self.rng)
            if hole[1].startswith("@"):
                return literal(self.rng, TEXTS[hole[1][1:]](self.rng))
            bound = {name: concrete(kind) for name, kind in (pair.split(":") for pair in hole[2].split())}
            return self.of(concrete(hole[1]), depth - self.rng.choice([1, 1, 2]), scope | bound)

        return HOLE.sub(one, template)
