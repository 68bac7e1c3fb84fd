"""Seeded calls of every function and method, mostly with arguments of the right kinds."""

from collections.abc import Iterator
from random import Random

from devtools.differential.templates.operands import Operands, quoted

# The functions, by the kinds of their arguments. `?` marks an optional argument, and `*` a repeated one.
SIGNATURES = {
    "": "hello",
    "text": "lower upper title untitle swapcase camelcase kebabcase snakecase trim nospace initials normalize slugify "
    "b64enc b32enc sha1sum sha256sum sha512sum adler32sum regexQuoteMeta",
    "int? bool? text": "slugify",
    "piece text": "trimAll trimall trimPrefix trimSuffix contains hasPrefix hasSuffix split splitList",
    "piece piece text": "replace",
    "piece int text": "splitn",
    "int text": "repeat indent nindent trunc abbrev wrap",
    "int int text": "substr abbrevboth",
    "int piece text": "wrapWith",
    "text text int": "plural",
    "path": "base dir clean ext isAbs osBase osDir osClean osExt osIsAbs",
    "any": "toString toStrings sortAlpha empty kindOf typeOf deepCopy mustDeepCopy not len call",
    "any*": "cat quote squote coalesce all any list tuple dict print println html js urlquery and or",
    "any any?": "default",
    "any any": "deepEqual eq ne",
    "number number": "sub div mod lt le gt ge",
    "key key key*": "eq lt",
    "any any bool": "ternary",
    "type any": "kindIs typeIs typeIsLike",
    "tree": "toYaml toJson mustToJson toPrettyJson mustToPrettyJson toRawJson mustToRawJson",
    "json": "fromJson mustFromJson",
    "yaml": "fromYaml fromYamlArray",
    "base64": "b64dec",
    "base32": "b32dec",
    "number": "int int64 float64 atoi toDecimal add1 add1f floor ceil",
    "number number*": "add mul max biggest min addf subf mulf divf maxf minf",
    "number int float?": "round",
    "int": "until",
    "int int int": "untilStep",
    "int*": "seq",
    "list": "first last rest initial reverse compact uniq sortAlpha toStrings "
    "mustFirst mustLast mustRest mustInitial mustReverse mustCompact mustUniq",
    "list any": "append push prepend mustAppend mustPush mustPrepend",
    "list int*": "without mustWithout slice mustSlice index",
    "list*": "concat",
    "int list": "has mustHas chunk mustChunk",
    "piece list": "join",
    "dict key": "get hasKey unset",
    "dict key any": "set",
    "dict key*": "pick omit index",
    "key dict*": "pluck",
    "key key? any dict": "dig",
    "dict dict dict?": "merge mustMerge mergeOverwrite mustMergeOverwrite",
    "dict": "keys values",
    "pattern text": "regexMatch regexFind mustRegexMatch mustRegexFind",
    "pattern text int": "regexFindAll regexSplit mustRegexFindAll mustRegexSplit",
    "pattern text expansion": "regexReplaceAll regexReplaceAllLiteral mustRegexReplaceAll mustRegexReplaceAllLiteral",
    "version": "semver",
    "range version": "semverCompare",
    "url": "urlParse",
    "parts": "urlJoin",
    "duration": "duration durationRound",
    "duration time": "dateModify date_modify mustDateModify must_date_modify",
    "time": "unixEpoch",
    "layout instant zone": "dateInZone date_in_zone",
    "instant zone": "htmlDateInZone",
    "plain_layout local": "date",
    "local": "htmlDate",
    "counter password_kind secret secret key": "derivePassword",
    "secret sealed": "decryptAES",
}
# With a wrong argument, these depend on the time or the time zone.
NEVER_WRONG = {"date", "htmlDate", "dateInZone", "date_in_zone", "htmlDateInZone", "durationRound"}
# These have the most rules, so they get more calls.
INTRICATE = {"semverCompare", "toYaml", "kebabcase", "camelcase", "merge", "mergeOverwrite", "dateInZone"}
VERSION_METHODS = {
    "": "Major Minor Patch Prerelease Metadata Original String IncMajor IncMinor IncPatch IncPatch.Original major",
    "key": "SetPrerelease SetMetadata",
    "semver": "Compare Equal LessThan LessThanEqual GreaterThan GreaterThanEqual",
}
TIME_METHODS = {
    "": "Year Month Day Hour Minute Second Nanosecond Weekday YearDay Unix UnixMilli UTC IsZero String Month.String",
    "layout": "Format",
    "time": "Before After Equal Compare Sub",
    "int int int": "AddDate",
    "int": "Add Round Truncate",
}


def names() -> list[str]:
    return sorted({name for some in SIGNATURES.values() for name in some.split()})


class Calls:
    def __init__(self, rng: Random) -> None:
        self.rng, self.operands = rng, Operands(rng)

    def arguments(self, signature: str, risk: float) -> list[str]:
        arguments = []
        for kind in signature.split():
            count = self.rng.randint(0, {"?": 1, "*": 3}[kind[-1]]) if kind[-1] in "?*" else 1
            for _ in range(count):
                is_wrong = self.rng.random() < risk
                operand = self.operands.of("any" if is_wrong else kind.rstrip("?*").replace("semver", "version"))
                arguments.append(f"(semver {operand})" if kind == "semver" else operand)
        return arguments[:-1] if self.rng.random() < risk / 3 else arguments

    def call(self, name: str, signature: str, risk: float) -> str:
        """Shows the result's type, and what tells nil from empty and a string from a number."""
        given = self.arguments(signature, 0 if name in NEVER_WRONG else risk)
        changes = name in ("set", "unset", "sortAlpha") or "erge" in name
        # The controller crashes when it prints a map that contains itself.
        given[1:] = [
            f"(deepCopy {one})" if changes and one.startswith((".map", ".metadata")) else one for one in given[1:]
        ]
        *arguments, last = [name, *given]
        is_piped = arguments and last != "nil" and self.rng.random() < 0.3
        call = f"{last} | {' '.join(arguments)}" if is_piped else " ".join([*arguments, last])
        if name in ("keys", "values"):
            call += " | sortAlpha"
        shown = "{{ $r := " + call + " }}{{ typeOf $r }} {{ toJson $r }}"
        if changes:
            return shown + " {{ .map }} {{ .metadata }} {{ .list }}"
        return self.rng.choice([shown, "{{ " + call + " }}"])

    def method(self, receiver: str, methods: dict[str, str]) -> str:
        signature, name = self.rng.choice([(kinds, name) for kinds, some in methods.items() for name in some.split()])
        call = " ".join([f"$v.{name}", *self.arguments(signature, 0.05)])
        return "{{ $v := " + receiver + " }}{{ $r := " + call + " }}{{ typeOf $r }} {{ $r }}"

    def printf(self) -> str:
        flags = "".join(self.operands.some([*"+-# 0"], 2))
        size = self.rng.choice([*[""] * 8, "8", "2", ".0", ".2", "9.3", "*", ".*", "[1]", "[3]", "[x]", "[2]*[1]"])
        directive = f"%{flags}{size}{self.rng.choice('vvvssddqqxXtfffeEgGcUboOT%z')}"
        kinds = self.rng.choices(
            ["int", "number", "number", "text", "bool", "list", "dict"], k=self.rng.choice([1] * 6 + [0, 2])
        )
        return "{{ printf " + " ".join([quoted(f"<{directive}>"), *map(self.operands.of, kinds)]) + " }}"

    def parse_date(self) -> str:
        """Prints a time and reads it again, now and then by another layout."""
        layout = self.operands.layout().replace("MST", "")
        other = self.operands.layout().replace("MST", "") if self.rng.random() < 0.2 else layout
        text = f"(dateInZone {quoted(layout)} {self.operands.of('instant')} {self.operands.of('zone')})"
        name = self.rng.choice(["toDate", "mustToDate"])
        return "{{ (" + f"{name} {quoted(other)} {text}" + ').Format "2006-01-02 15:04:05.999" }}'

    def templates(self, rounds: int) -> Iterator[str]:
        """Each round calls each function. The first has only arguments of the right kinds."""
        for number in range(rounds):
            for signature, some in SIGNATURES.items():
                for name in some.split():
                    for _ in range(5 if name in INTRICATE else 1):
                        yield self.call(name, signature, 0.12 if number else 0)
            for _ in range(8):
                yield self.method(f"semver {self.operands.of('version')}", VERSION_METHODS)
                yield self.method(self.operands.of("time"), TIME_METHODS)
                yield self.parse_date()
                yield from (self.printf() for _ in range(4))
