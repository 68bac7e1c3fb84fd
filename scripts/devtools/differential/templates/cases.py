"""The templates to ask the controller about: model-written ones for the language, and seeded calls of the functions."""

from pathlib import Path
from random import Random

from devtools import Json
from devtools.differential.templates import calls

# One template on each line.
WRITTEN = Path(__file__).with_name("written.txt")
# Each of these is rendered under each value of `missingkey`.
MISSING_KEYS = [
    *[".missing", ".missing.deeper", ".nothing", ".map.missing", ".values.missing", ".metadata.labels.missing | upper"],
    *['.missing | default "d"', ".missing | upper", 'hasKey .missing "a"', 'index . "missing"', "(.nothing).a"],
    *['eq .values.missing ""', ".values.missing.deeper", 'or .missing "d"', 'dig "a" "d" .missing', '(fromYaml "").a'],
]
# The result of each depends on the time, on chance or on the time zone.
VARYING = [
    *["now", "ago 0", 'date "15" 0', 'dateInZone "15" .big "UTC"', 'toDate "2006" "2020" | unixEpoch', "keys .map"],
    *["values .map | first", "randAlpha 3", "randAlphaNum 3", "randAscii 3", "randNumeric 3", "randBytes 3", "uuidv4"],
    *[
        "randInt 1 9",
        'shuffle "abc"',
        'bcrypt "p"',
        'htpasswd "u" "p"',
        'encryptAES "k" "text"',
        'genPrivateKey "ecdsa"',
    ],
    *['genCA "c" 1', 'genSelfSignedCert "c" nil nil 1', 'genSignedCert "c" nil nil 1 (genCA "c" 1)'],
    'genCAWithKey "c" 1 (genPrivateKey "ecdsa")',
    'genSelfSignedCertWithKey "c" nil nil 1 (genPrivateKey "ecdsa")',
    'genSignedCertWithKey "c" nil nil 1 (genCA "c" 1) (genPrivateKey "ecdsa")',
    'buildCustomCert (genCA "c" 1 | toJson | fromJson | dig "Cert" "" | b64enc) (genPrivateKey "ecdsa" | b64enc)',
]
# Functions of Helm and of Sprig that Argo CD may or may not have, and those that no seeded call covers.
OTHER_NAMES = (
    "required tpl include lookup toToml fromToml fromJsonArray toYamlPretty mustToYaml mustFromYaml env expandenv "
    "getHostByName mustLower mustSet mustNormalize fail printf toDate mustToDate"
)


def function_names() -> list[str]:
    return sorted({*calls.names(), *OTHER_NAMES.split(), *(call.split()[0] for call in VARYING)})


def cases(seed: int, rounds: int) -> list[Json]:
    """A case has a `template`, and may have `missingkey` and `varies`."""
    texts = [*WRITTEN.read_text().splitlines(), *calls.Calls(Random(seed)).templates(rounds)]
    options = ["zero", "error", "invalid", "default"]
    return [
        *({"template": "{{ " + call + " }}", "missingkey": option} for call in MISSING_KEYS for option in options),
        *({"template": "{{ " + call + " }}", "varies": True} for call in VARYING),
        *({"template": text} for text in dict.fromkeys(texts)),
    ]
