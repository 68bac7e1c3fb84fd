"""Random input for the CEL functions that parse a string. Most of it is nearly valid."""

import json
import random
from collections.abc import Callable

Source = Callable[[random.Random], str]


def pieces(*slots: str) -> Source:
    """Joins one choice from each slot. Choices are separated by spaces; `_` is nothing, and `␣` a space."""
    options = [["" if word == "_" else word.replace("␣", " ") for word in slot.split(" ")] for slot in slots]
    return lambda rng: "".join(rng.choice(slot) for slot in options)


def repeated(words: str, most: int) -> Source:
    one = pieces(words)
    return lambda rng: "".join(one(rng) for _ in range(rng.randint(0, most)))


def either(*sources: Source) -> Source:
    return lambda rng: rng.choice(sources)(rng)


def with_typos(source: Source) -> Source:
    """Sometimes drops, doubles or adds a character."""

    def make(rng: random.Random) -> str:
        text = source(rng)
        if rng.random() < 0.8:
            return text
        at = rng.randint(0, len(text))
        return text[:at] + rng.choice(["", text[at : at + 1] * 2, rng.choice("0a.:/-+% _é")]) + text[at + 1 :]

    return make


def literal(rng: random.Random, text: str) -> str:
    """The text in one of CEL's ways to write a string."""
    plain = json.dumps(text, ensure_ascii=False)
    codes = [rng.choice(["\\x%02x", "\\%03o", "\\u%04x"] if ord(c) < 256 else ["\\U%08x"]) % ord(c) for c in text]
    forms = [plain] * 12 + [f"'{''.join(codes)}'", f'""{plain}""']
    if "'" not in text:
        forms += [f"r'''{text}'''"] if "\n" in text else [f"r'{text}'", f"R'{text}'"]
    return rng.choice(forms)


OCTET = "0 1 10 127 169 192 224 254 255"
V4 = pieces("0 10 10 127 169 192 224 255", ".", OCTET, ".", OCTET, ".", OCTET + " 256 01")
V6 = either(
    pieces(
        "_ 2001:db8 2001:DB8 fe80 ff02 ff12 1:2:3:4:5:6 0:0 1:0:0", "::", "_ 1 abcd 0001 ffff:1.2.3.4 1.2.3.4 1:0:0:2"
    ),
    pieces(
        "1:0:0:4:0:0: 1:2:3:4:5:6: 0:0:0:0:0:ffff: 1:2:3:4:5:", "7:8 0:0 0:1 1.2.3.4 12345:1 7:8:9", "_ _ _ %eth0 %"
    ),
)
REGEX_ATOMS = (
    r"a a b web - . . [a-z] [^a] [\w-.] [[:alpha:]] [[:^digit:]x] []a] [a-] [a&&b] [[a]] \d \D \w \W \s \S "
    r"\b \B ^ $ \A \z \. \- \< \pL \p{Lu} \P{Greek} \p{^L} \p{latin} [\pN\d] \x41 \x{e9} \101 \0 \Qa.\E é K "
    r"(a|b) (?:a|) (?i) (?i:k) (?s) (?m) (?U) (?-i) (?P<n>a) (?<n>b) | ␣ # { } {,2} \n"
)
REGEX_REPEATS = "_ _ _ _ _ _ * + ? *? +? ?? {2} {0,2} {1,} {0}"
REGEX_FAULTS = (
    r"( ) [ \ * ** {1001} {2,1} (a{40}){40} \1 \8 \C \Z \e \u0041 \x4 \x{} \x{110000} \x{d800} "
    r"(?x) (?=a) (?<!a) (?P<>a) (?P=n) (?i-) (? [z-a] [a-\d] [[:foo:]] \pX \p{Script=Latin} \p{Latn} "
    r"\p{Old_Italic} \p{Letter} \p{Any} \p{ASCII} \p{"
)


def regex(rng: random.Random) -> str:
    parts = [pieces(REGEX_ATOMS, REGEX_REPEATS)(rng) for _ in range(rng.randint(1, 3))]
    if rng.random() < 0.15:
        parts.insert(rng.randint(0, len(parts)), pieces(REGEX_FAULTS)(rng))
    return "".join(parts)


DURATION_PART = pieces(
    "0 1 5 90 1.5 .25 1. 0.000000001 2562047 2562048 1.23456789012345678901", "h h m s s ms us µs ns d"
)
DATE = pieces("0000 0001 1969 1970 2024 2024 2031 9999", "-01-01 -02-29 -03-31 -06-30 -10-27 -12-31 -12-31 -13-01")
CLOCK = pieces(
    "T00 T01 T12 T23 T23 T1 T24 t12", ":00 :30 :59", ":00 :00 :59 :59 :60", "_ _ _ .5 .123456789 .1234567891 ,25"
)
ZONE = pieces("Z Z Z Z Z +02:00 -08:30 +00:00 -00:00 +24:00 z +0200 _")
IP = either(V4, V6)

STRINGS: dict[str, Source] = {
    "text": repeated('a a b web - . , / A K \u212a é 日 😀 ␣ \n \t 0 42 payments \u00a0 \u200b " \\ %', 5),
    "regex": regex,
    "integer": with_typos(
        pieces("_ _ - +", "0 7 42 007 0x1f 1_0 9223372036854775807 9223372036854775808 18446744073709551616")
    ),
    "decimal": with_typos(
        pieces("_ _ - +", "0 1.5 .5 5. 1e3 1E-7 1e21 1e999 1e-999 123456.7 1234567 inf Infinity NaN 0x1.8p1 0x10 1_0.5")
    ),
    "truth": pieces("true false True FALSE t 0 1 yes tRUE _"),
    "duration": with_typos(
        lambda rng: rng.choice(["", "", "-", "+"]) + "".join(DURATION_PART(rng) for _ in range(rng.randint(1, 2)))
    ),
    "timestamp": with_typos(lambda rng: DATE(rng) + CLOCK(rng) + ZONE(rng)),
    "zone": pieces(
        "UTC _ Europe/Paris America/St_Johns Asia/Kolkata Australia/Lord_Howe +05:30 -08:00 -00:30 2:5 100:00 utc x:1"
    ),
    "url": with_typos(
        pieces(
            "https:// https:// HTTP:// ssh:// oci:// // _ mailto: a+b: file:",
            "_ _ _ _ git@ u:p%40@ a␣b@",
            "example.com example.com EXAMPLE.com 10.0.0.1 [::1] [fe80::1%25en0] [1.2.3.4] _ é.io a%41 a%c3%a9 a␣b",
            "_ _ _ :443 :8080 : :x",
            "_ / /a/b.git /a␣b /a%2Fb /é /%zz /a/../b //a /a[0]!* /a^b%2f",
            "_ _ ? ?a=1 ?a=1&a=2&b ?a=b+c%20d&=e ?a;b=1&c=%zz",
            "_ _ _ # #top #a␣b #%zz",
        )
    ),
    "ip": with_typos(IP),
    "cidr": with_typos(lambda rng: IP(rng) + pieces("/0 /1 /8 /8 /16 /24 /31 /32 /33 /64 /128 /129 /08 /")(rng)),
    "quantity": with_typos(
        pieces(
            "_ _ _ - +",
            "0 1 1 2 50 512 1000 1024 1.5 0.5 .25 1. 1.000 0.0000000001 007 _ "
            "9223372036854775807 123456789012345678901",
            "_ _ m m k M G T P E n u Ki Mi Mi Gi Ti Pi Ei e3 E-2 e+18 e-12 K mi e",
        )
    ),
    "semver": with_typos(
        pieces(
            "_ _ _ _ _ v",
            "0 1 1 2 10 01",
            ".0.0 .0.0 .2.3 .2.3 .10.1 .2 _ .02.00",
            "_ _ _ -alpha -alpha.1 -1 -rc.01 -",
            "_ _ _ +b.1 +",
        )
    ),
    "name": either(
        repeated("a a b 0 - . / A é example.com abcdefghijklmnopqrstuvwxyz0123456789", 4),
        with_typos(pieces("123e4567-e89b-12d3-a456-426614174000 123E4567e89b12d3a456426614174000 YQ== YWI= YWJj a_b")),
        with_typos(DATE),
        with_typos(lambda rng: DATE(rng) + CLOCK(rng) + ZONE(rng)),
    ),
    "format": pieces(
        "dns1123Label dns1123Subdomain dns1035Label dns1123LabelPrefix dns1123SubdomainPrefix dns1035LabelPrefix "
        "qualifiedName labelValue uri uuid byte date datetime"
    ),
    "clause": pieces("%s %s %s %d %f %.2f %.0f %e %.20e %b %o %x %X %%%s %v %. %"),
}
