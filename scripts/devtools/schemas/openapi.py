"""Turns the files of schemas/ into the OpenAPI form that a CRD holds."""

import json
from functools import cache

from devtools import ROOT, Json

KINDS = ("Application", "ApplicationSet", "AppProject")
SHARED_KEYWORDS = ("type", "required", "enum", "format", "pattern", "minLength", "maxLength")
FREE_FORM = "x-kubernetes-preserve-unknown-fields"
INT_OR_STRING = "x-kubernetes-int-or-string"


@cache
def load(name: str) -> Json:
    return dict(json.loads((ROOT / "schemas" / name).read_text(encoding="utf-8")))


def convert(schema: Json, file: str) -> Json:
    """The schema with every `$ref` inlined, and Kubernetes' keywords in place of JSON Schema's."""
    if "$ref" in schema:
        name, _, definition = schema["$ref"].partition("#/$defs/")
        return convert(load(name or file)["$defs"][definition], name or file)
    if schema.get("type") == ["integer", "string"]:
        return {"anyOf": [{"type": "integer"}, {"type": "string"}], INT_OR_STRING: True}
    converted = {keyword: schema[keyword] for keyword in SHARED_KEYWORDS if keyword in schema}
    if "properties" in schema:
        converted["properties"] = {name: convert(field, file) for name, field in schema["properties"].items()}
    for keyword in ("items", "additionalProperties"):
        if isinstance(schema.get(keyword), dict):
            converted[keyword] = convert(schema[keyword], file)
    if schema.get("type", "object") == "object" and "additionalProperties" not in schema:
        converted[FREE_FORM] = True
    return converted


def openapi(kind: str) -> Json:
    """A kind's `openAPIV3Schema`. The server has its own rules for the three fields that every object has."""
    file = f"{kind.lower()}.json"
    schema = convert(load(file), file)
    for name, json_type in (("apiVersion", "string"), ("kind", "string"), ("metadata", "object")):
        schema["properties"][name] = {"type": json_type}
    schema["required"] = [name for name in schema["required"] if name not in ("apiVersion", "kind")]
    return schema
