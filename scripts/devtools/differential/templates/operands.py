"""The parameters of the recorded templates, and operands of each kind to call functions with."""

import json
from collections.abc import Callable
from random import Random

from devtools import Json

ELEMENT: Json = {
    "title": "Web_EU",
    "path": "apps/shop/web",
    "count": 3,
    "big": 25000000,
    "ratio": 1.5,
    "zero": 0,
    "on": True,
    "off": False,
    "empty": "",
    "nothing": None,
    "list": ["a", "b", 1],
    "map": {"k": "v", "inner": {"a": "deep"}},
    "none": [],
    "holes": [None, "", {"a": None}],
    "version": "v1.27.3-eks+7",
}
CLUSTER: Json = {
    "name": "eu",
    "nameNormalized": "eu",
    "server": "https://kubernetes.default.svc",
    "project": "",
    "metadata": {"labels": {"argocd.argoproj.io/secret-type": "cluster", "env": "prod"}, "annotations": {"a": "1"}},
    "values": {"tier": "gold"},
}

WORDS = ["a", "b", "web", "HTTP", "Server", "fooBar", "x", "2", "42", "v1", "é", "Ünï", "語", "ß", "ǆ", "A", "I"]
JOINTS = [
    " ",
    " ",
    "-",
    "_",
    ".",
    "/",
    "",
    "",
    "",
    "  ",
    "__",
    ",",
    "\n",
    "\t",
    "'",
    "<",
    "&",
    ":",
    "+",
    '"',
    "\\",
    "=",
]
YAML_WORDS = [
    "yes",
    "No",
    "~",
    "null",
    "1e3",
    "0x1F",
    "1_0",
    "12:30",
    "2001-02-03",
    "- a",
    "a: b",
    "a #b",
    "#",
    "?",
    "-",
]
YAML_WORDS += [
    "---",
    "*a",
    "a:",
    " ",
    "\n",
    "\n\n",
    " \n",
    "😀",
    "\x1b",
    "\u00a0",
    "=",
    "<<",
    "lorem ipsum " * 5,
    "'",
    "0",
]

# Operands as they are written, with `¦` between them.
WRITTEN = {
    "int": "0¦1¦2¦3¦4¦5¦7¦10¦-1¦-2¦-5¦2.0¦'\\t'¦(len .list)¦(int .count)",
    "number": '0¦1¦2¦-3¦7¦0.1¦0.2¦1.5¦-2.5¦2.675¦1e3¦1e-7¦1e21¦123456.789¦.count¦.big¦.ratio¦"12"¦"1.50"¦"3.00"¦"0x1f"'
    '¦"010"¦"1_0"¦"x"¦" 1"¦"1e2"¦"-0"¦true¦nil¦.missing¦(add 2 2)¦9223372036854775807'
    '¦"99999999999999999999"¦"Inf"¦"NaN"',
    "float": "0.5¦0.1¦1¦0¦.ratio",
    "bool": "true¦false¦.on¦.off¦(empty .missing)",
    "list": '.list¦.none¦.holes¦(list)¦(list 1)¦(list 3 1 2 1)¦(list "b" "a" "" "b")¦(list 1 1.0 "1" nil)¦(until 5)'
    '¦(splitList "/" .path)¦(list (list 1) (list 1) (dict))¦(rest (list))¦(chunk 2 .list)',
    "dict": '.map¦.map.inner¦(dict)¦(dict "a" 1)¦(dict "k" "" "inner" (dict "b" 2 "a" 0))¦(dict "k" nil "a" false)'
    '¦(dict "k" (list 1) "inner" (list))¦(dict "k" (dict "z" 1) "inner" "s")¦.missing¦.metadata¦(fromYaml "")'
    '¦(dict "labels" (dict "env" "dev"))¦(dict "labels" .values "inner" (split "," "x"))¦(dict "inner" (dict))',
    "key": '"a"¦"k"¦"inner"¦"labels"¦"env"¦"absent"¦""',
    "other": '.values¦.metadata.labels¦.nothing¦.missing¦nil¦(semver "1.2.3-a")¦(semver "v2").IncMinor¦(index "a" 0)'
    '¦(toDate "2006 Z07" "2020 Z")¦(split "," "a,b")¦(semver "3.0.0").Major¦(toDate "2006" "2020").Month',
    "type": '"string"¦"int"¦"float64"¦"map"¦"slice"¦"invalid"¦"bool"¦"[]interface {}"¦"semver.Version"¦"<nil>"',
    "path": '.path¦""¦"/"¦"a/b/"¦"/a/../../b.tar.gz"¦"./a//b/."¦"../a.b/c"¦".hidden"¦"a/.."',
    "pattern": r'"[a-z]+"¦"(?i)(h)(t+)"¦"a*"¦""¦"^"¦`\b`¦`\s+`¦"(?P<n>[-_.])"¦"("¦`\pL`¦"(?=a)"¦"b|$"'
    r'¦"[a&&b]"¦`\Qa.\E`¦"."',
    "expansion": '"-"¦""¦"$1"¦"${1}x"¦"$1x"¦"<$0>"¦"$n ${n}"¦"$$"¦"$"¦"${1"¦"${a-b}"¦"$01"¦"$2$1"',
    "base64": '"YQ=="¦"YQ="¦"YQ"¦"YWI="¦"YWJj"¦"Y"¦"Y!"¦"YQ==YQ=="¦"YW\\nJj"¦"/w=="¦"YR=="¦"=YQ="¦"YWI=x"¦"YQ=x"¦""',
    "base32": '"ME======"¦"ME"¦"MFRGG==="¦"MFRGGZDF"¦"M======="¦"ME====="¦"me======"¦"MFR====="'
    '¦"ME==A==="¦"MF======A"¦""',
    "json": '`{"a":[1,2.50,null],"b":{}}`¦`[1e2,"\\u00e9"]`¦`"s"`¦`null`¦`{`¦`12345678901234567890`'
    '¦`{"a":1,"a":2}`¦``¦`1 2`',
    "yaml": '"a: 1"¦"- a\\n- b: yes"¦""¦"a"¦"a: [1"¦"1: 010\\nb: 1e3"¦"a: &x [1]\\nb: *x"'
    '¦"a: 1\\n---\\nb: 2"¦"[]"¦"{}"¦"a: 1\\na: 2"',
    "url": '"https://u:p%40@Example.com:8443/a%20b/c?x=1&y=%20#f%20g"¦"git@host:org/repo.git"'
    '¦"mailto:a@b?s=1"¦"/a/b"¦""'
    '¦"http://[::1]:80"¦"//host/p"¦"http://a b"¦"oci://r/é"¦"%zz"¦"HTTP://@h?"¦"a:/b"¦"*"¦.server',
    "parts": '(dict "scheme" "https" "host" "h:1" "path" "a b" "query" "x=1 2" "fragment" "f g")¦(dict "path" "a:b")'
    '¦(dict "scheme" "s")¦(dict "scheme" "file" "path" "/x")¦(dict "userinfo" "u:p@" "host" "é")¦(dict "host" 1)'
    '¦(dict "scheme" "m" "opaque" "o" "host" "h")¦(dict "userinfo" "a b")¦(urlParse "ssh://git@h/a%2Fb?q#f")¦(dict)',
    "zone": '"UTC"¦"Europe/Berlin"¦"America/New_York"¦"Asia/Kathmandu"¦"Nowhere"¦""¦"utc"',
    "duration": '"1h"¦"-1.5h"¦"90m"¦"36h10s"¦"8761h"¦"1d"¦"95"¦"-3700"¦"500ms"¦"1s"¦""¦(int64 4000)¦(int64 4e12)¦95',
    "time": '(toDate "2006-01-02T15:04:05Z07:00" "2024-02-29T23:05:09.120Z")¦(toDate "2006" "never")'
    '¦(toDate "Jan 2 2006 15:04 MST" "Jul 4 1999 00:30 UTC")',
    "instant": '0¦1700000000¦(int64 1720000000)¦-86401¦(toDate "2006-01-02 -0700" "2021-12-31 -0330")',
    "local": '(toDate "2006-01-02" "2024-02-29")¦(toDate "3:04PM 02/01/06" "7:05PM 31/12/70")',
    "plain_layout": '"2006-01-02"¦"Monday, _2 January 06"¦"3:04:05pm"¦"Jan 002 15h"',
    "counter": "1¦2¦0",
    "password_kind": '"long"¦"maximum"¦"medium"¦"short"¦"basic"¦"pin"¦"other"',
    "secret": '"secretkey"',
    "sealed": '"30tEfhuJSVRhpG97XCuWgz2okj7L8vQ1s6V9zVUPeDQ="¦""¦"YQ=="¦"!"',
}
LAYOUT_PARTS = "2006 06 01 1 Jan January 02 2 _2 002 __2 Mon Monday 15 3 03 04 4 05 5 PM pm .000 .999 ,000000 MST"
LAYOUT_PARTS += " -0700 -07:00 -07 Z07:00 Z0700 -07:00:00 Z07 _2006 Janx T"


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


class Operands:
    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.makers: dict[str, Callable[[], str]] = {
            "text": self.text,
            "piece": lambda: quoted(rng.choice(WORDS[:4] + JOINTS)),
            "any": lambda: self.of(rng.choice(["text", "number", "int", "bool", "list", "dict", "other"])),
            "tree": lambda: self.tree(2),
            "version": lambda: quoted(self.version(["0", "1", "2", "10", "01"])),
            "range": self.version_range,
            "layout": lambda: quoted(self.layout()),
        }

    def of(self, kind: str) -> str:
        return self.makers[kind]() if kind in self.makers else self.rng.choice(WRITTEN[kind].split("¦"))

    def some(self, choices: list[str], most: int) -> list[str]:
        return self.rng.choices(choices, k=self.rng.randint(0, most))

    def text(self) -> str:
        if self.rng.random() < 0.1:
            return self.rng.choice([".title", ".path", ".empty", ".values.tier"])
        joints = self.rng.choice([JOINTS, JOINTS[:11]])
        words = "".join(word + self.rng.choice(joints) for word in self.some(WORDS, 5))
        return quoted("".join(self.some(joints, 1)) + words + "".join(self.some(WORDS, 1)))

    def tree(self, depth: int) -> str:
        """Nested data whose strings need care in YAML."""
        draw, count = self.rng.random(), self.rng.randrange(4)
        if depth and draw < 0.25:
            return "(" + " ".join(["list", *(self.tree(depth - 1) for _ in range(count))]) + ")"
        if depth and draw < 0.6:
            keys = ["a2", "a10", "a02", "B", "b", "_", "1", "y", "", "a\nb", "k" * 129, "a b"]
            entries = (f"{quoted(key)} {self.tree(depth - 1)}" for key in self.rng.sample(keys, count))
            return "(" + " ".join(["dict", *entries]) + ")"
        return self.of("any") if draw > 0.9 else quoted("".join(self.some(YAML_WORDS + WORDS[:3], 3)))

    def version(self, numbers: list[str]) -> str:
        core = ".".join(self.rng.choices(numbers, k=self.rng.choice([1, 2, 3, 3, 3, 3, 3])))
        label = self.rng.choice([*[""] * 14, "-0", "-rc.1", "-rc.10", "-a", "+b.1", "-eks-1+x", "-01", ".4", " "])
        return self.rng.choice(["", "", "v"]) + core + label

    def version_range(self) -> str:
        signs, joints = (
            ["", "=", "!=", ">", "<", ">=", "<=", "=>", "=<", "~", "~>", "^", ">= "],
            [" ", ", ", " || ", " - "],
        )
        bounds = [self.rng.choice(signs) + self.version([*"001122x*"]) for _ in range(self.rng.choice([1, 1, 2]))]
        return quoted(self.rng.choice(joints).join(bounds))

    def layout(self) -> str:
        return "".join(part + self.rng.choice(" -:/ ") for part in self.some(LAYOUT_PARTS.split(), 5)).strip()
