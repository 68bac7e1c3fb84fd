"""The strings of a template: tags in both dialects, and pipelines of template functions."""

from collections.abc import Sequence
from random import Random

# A parameter's keys, such as ("path", "basename").
Parameter = tuple[str, ...]

# The stages of a pipeline, by the type that they take, each with the type that it gives.
STAGES: dict[str, dict[str, list[str]]] = {
    "any": {
        "text": ["toString", "toJson", "toRawJson", "toPrettyJson", "toYaml", "quote", "squote", "kindOf", "typeOf"]
        + ['printf "%v"', 'printf "%s|"', 'printf "%q"', 'printf "%5.1f"', "print", 'cat "a"', 'join ","', "html"],
        "any": ['default "none"', "coalesce nil", "deepCopy"],
        "flag": ["empty", "not", 'kindIs "map"', 'typeIs "string"', "deepEqual 1.0", "all 1", "any 0"],
        "number": ["int", "int64", "add 1", "mul 3", "max 2"],
        "list": ['list "z"', "toStrings"],
        "map": ['dict "a"'],
    },
    "text": {
        "text": ["lower", "upper", "title", "untitle", "swapcase", "camelcase", "kebabcase", "snakecase", "trim"]
        + ["nospace", "initials", "normalize", "slugify", "slugify 6", "slugify 4 false", "base", "dir", "ext", "clean"]
        + ["b64enc", "b32enc", "b64dec", "sha1sum", "sha256sum", "adler32sum", "urlquery", "js", "regexQuoteMeta"]
        + ["trunc 3", "trunc -2", "abbrev 5", "substr 0 1", "repeat 2", "indent 2", "nindent 1", "wrap 4"]
        + ['trimPrefix "w"', 'trimSuffix "1"', 'trimAll "a"', 'replace "-" "_"', 'regexFind "[a-z]+"'],
        "flag": ['contains "e"', 'hasPrefix "d"', 'hasSuffix "b"', 'regexMatch "^[a-z]+$"', 'eq "web"', 'lt "m"'],
        "number": ["len", "atoi"],
        "list": ['splitList "-"', 'splitList ""'],
        "map": ['split "."', "fromYaml"],
        "any": ["fromJson", "float64"],
    },
    "number": {
        "number": ["add1", "sub 10", "mul -2", "min 4", "biggest 1", "int"],
        "text": ['printf "%03d"', "toString", 'plural "one" "many"'],
        "flag": ["lt 2", "eq 3", "ge 1"],
        "any": ["addf 0.5", "mulf 1.1", "floor", "ceil", "div 100", "mod 7"],
    },
    "flag": {"text": ['ternary "on" "off"', "toString"], "flag": ["not", "and true", "or false"]},
    "list": {
        "list": ["sortAlpha", "uniq", "compact", "reverse", "rest", "initial", "chunk 2", "concat (list 1)"],
        "any": ["first", "last"],
        "text": ['join "+"', "toJson", "toYaml"],
        "flag": ['has "z"'],
        "number": ["len"],
    },
    "map": {
        "map": ['merge (dict "a" 1)', 'mergeOverwrite (dict "a" 1 "k" 2)'],
        "list": ["keys | sortAlpha", 'pluck "a"'],
        "any": ['dig "a" "absent"'],
        "text": ["toJson", "toYaml"],
        "number": ["len"],
    },
}
# `@` stands for a parameter.
FORMS = [
    "{{ if @ }}yes{{ else }}no{{ end }}",
    "{{ with @ }}[{{ . }}]{{ else }}none{{ end }}",
    "a {{- $v := @ -}} b{{ $v }}",
    '{{ if eq (toString @) "dev" "prod" }}known{{ else if @ }}other{{ end }}',
    '{{ define "t" }}<{{ . }}>{{ end }}{{ template "t" @ }}',
    "{{/* comment */}}{{ `{{ raw }}` }}{{ or @ 0 }}",
    '{{ $d := dict "k" 1 }}{{ $_ := set $d "v" @ }}{{ $_ := unset $d "k" }}{{ toJson $d }}',
    "{{ range $i, $v := list @ 2 3 }}{{ if eq $i 1 }}{{ continue }}{{ end }}{{ $i }}={{ $v }};{{ end }}",
    '{{ semverCompare ">=1.2 <2" (printf "1.%d.0" (len (toString @))) }}',
    '{{ (semver "v1.4.2-rc.1").Minor }}{{ regexReplaceAll "(.)e" (toString @) "${1}E" }}',
]
# These fail for some types of parameter.
TYPED_FORMS = [
    "{{ range $k, $v := @ }}{{ $k }}={{ $v }},{{ end }}",
    '{{ index @ "a" }}',
    "{{ index @ 0 }}",
    '{{ hasKey @ "a" }}',
    '{{ get @ "zone" }}',
    "{{ @.a }}",
    "{{ len @ }}",
    "{{ gt @ 1.0 }}",
]
BROKEN = ["{{ env }}", '{{ required "x" . }}', "{{ tpl . . }}", "{{ .a-b }}", "{{ if . }}", "{{ .id", '{{ fail "no" }}']
PLAIN_ODD = ["{{absent}}", "{{ .id }}", "{{}}", "{{{id}}}", "{{id", "id}}", "{{id}}{{", "{{\nid}}", "{{ a {{id}} }}"]


class Texts:
    """Writes the strings of one ApplicationSet. `risk` is the chance of each choice that is likely to fail."""

    def __init__(self, rng: Random, is_go: bool, risk: float) -> None:
        self.rng, self.is_go, self.risk = rng, is_go, risk

    def chance(self, share: float) -> bool:
        return self.rng.random() < share

    def dares(self) -> bool:
        return self.chance(self.risk)

    @staticmethod
    def operand(parameter: Parameter) -> str:
        *parents, last = parameter
        if last.isidentifier():
            return "." + ".".join(parameter)
        return f"(index .{'.'.join(parents)} {last if last.isdigit() else chr(34) + last + chr(34)})"

    def tag(self, parameter: Parameter) -> str:
        space = self.rng.choice(["", " "])
        return "{{" + space + (self.operand(parameter) if self.is_go else ".".join(parameter)) + space + "}}"

    def pipeline(self, operand: str) -> str:
        stages, kind = [operand], "any"
        for _ in range(self.rng.randrange(1, 5)):
            table = STAGES[self.rng.choice(list(STAGES)) if self.dares() else kind]
            kind, stage = self.rng.choice([(gives, stage) for gives, some in table.items() for stage in some])
            stages.append(stage)
        return "{{ " + " | ".join(stages) + " }}"

    def text(self, parameters: Sequence[Parameter]) -> str:
        """Free text, as for an annotation."""
        parameter = self.rng.choice(parameters or [("absent",)])
        if not self.is_go:
            return (
                self.rng.choice(PLAIN_ODD) if self.chance(0.04) else self.rng.choice(["", "a "]) + self.tag(parameter)
            )
        if self.dares():
            form = self.rng.choice(self.rng.choice([TYPED_FORMS, TYPED_FORMS, BROKEN]))
            return form.replace("@", self.operand(parameter))
        if self.chance(0.2):
            return self.rng.choice(FORMS).replace("@", self.operand(parameter))
        return self.pipeline(self.operand(parameter)) if self.chance(0.5) else self.tag(parameter)
