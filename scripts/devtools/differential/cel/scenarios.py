"""Generates policies, their bindings, and requests to them."""

import random
from typing import Any, NamedTuple

from devtools import Json
from devtools.differential.cel.admission import manifest
from devtools.lab.client import BINDING, POLICY

# A string of 10,000 characters, and a search in it that costs about 900,000 or more than the limit of 1,000,000.
LONG = "'aaaaaaaaaa'" + ".replace('a', 'aaaaaaaaaa')" * 3
COSTLY = f"{LONG}.contains({LONG}.substring(1000))"
TOO_COSTLY = f"{LONG}.contains({LONG})"

CONDITIONS = [
    "true",
    "true",
    "false",
    "object.spec.project != 'default'",
    "object == null || oldObject == null",
    "object.spec != oldObject.spec",
    "object.metadata.labels.env == 'prod'",
    "has(object.metadata.labels)",
    "oldObject.metadata.?labels.?env.orValue('') != 'dev'",
    "request.operation != 'DELETE'",
    "1 / 0 == 0",
    "request.userInfo.username.startsWith('system:')",
    "'ops' in request.userInfo.groups",
    "namespaceObject != null",
    "namespaceObject.metadata.name == request.namespace",
    "object.metadata.generation == 1",
    "!has(object.status)",
    "request.kind.kind == 'Application'",
    "request.options.kind == 'UpdateOptions'",
    "  has(request.name)\n  && false\n",
    "has(oldObject.spec.nope) || object.spec.revisionHistoryLimit < 5",
    "request.resource.resource.endsWith('sets')",
]
VARIABLES = [
    "object.spec.project",
    "object.spec",
    "oldObject.metadata.name",
    "request.operation",
    "object.metadata.?labels",
    "[1, 2].map(x, x * 2)",
    "true",
    "1 / 0",
    "null",
    "duration('1s')",
    COSTLY,
    TOO_COSTLY,
]
# Ways for an expression to use a variable.
USES = ["dyn({}) == 'default'", "dyn({}) != null", "has({})", "size(dyn({})) > 2", "dyn({}).?project.hasValue()"]
MESSAGES = [
    "'project ' + object.spec.project",
    "' padded '",
    "''",
    "'two\\nlines'",
    "string(1 / 0)",
    "request.operation",
    "'%s by %s'.format([request.name, request.userInfo.username])",
    f"{LONG}.substring(4879)",
    f"string({COSTLY})",
]
ANNOTATIONS = ["'noted'", "null", "''", "string(object.spec.project)", "string(1 / 0)", "request.operation"]
USERS = [("alice", ["ops"]), ("bob", []), ("system:serviceaccount:argocd:controller", ["system:serviceaccounts"])]
REQUESTS_PER_SCENARIO = 10


class Scenario(NamedTuple):
    """The policy matches only the names of its own requests, so many scenarios can be in force at once."""

    manifests: list[Json]
    stored: list[Json]
    requests: list[Json]


class Generator:
    def __init__(self, rng: random.Random) -> None:
        self.rng = rng

    def some(self, choices: list[Any], least: int, most: int) -> list[Any]:
        return self.rng.sample(choices, self.rng.randint(least, most))

    def sometimes(self, chance: float, fields: Json) -> Json:
        return {key: value for key, value in fields.items() if self.rng.random() < chance}

    def scenario(self, name: str) -> Scenario:
        stored = [self.object(kind, f"{name}-old") for kind in ("Application", "ApplicationSet")]
        requests = [self.request(name, self.rng.choice(stored)) for _ in range(REQUESTS_PER_SCENARIO)]
        actions = self.rng.choice([["Deny"], ["Deny"], ["Deny", "Audit"], ["Warn"], ["Warn", "Audit"], ["Audit"]])
        binding = {"policyName": name, "validationActions": actions}
        binding |= self.sometimes(0.4, {"matchResources": self.filters(name) | self.sometimes(0.4, self.rules(name))})
        policy = manifest(POLICY, name, self.policy(name, warns="Warn" in actions))
        return Scenario([policy, manifest(BINDING, name, binding)], stored, requests)

    def object(self, kind: str, name: str) -> Json:
        labels = self.sometimes(0.7, {"env": self.rng.choice(["prod", "dev", ""]), "team": "payments"})
        spec = {"project": self.rng.choice(["default", "payments"]), "destination": {"namespace": "web"}}
        spec |= self.sometimes(0.5, {"revisionHistoryLimit": self.rng.choice([2, 10, None])})
        if kind == "ApplicationSet":
            spec = {"generators": [], "template": {"metadata": {"name": "web"}, "spec": spec}}
        metadata = {"name": name} | self.sometimes(0.85, {"labels": labels, "namespace": "argocd"})
        document = {"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec}
        return document | self.sometimes(0.2, {"status": {"conditions": []}})

    def request(self, name: str, old: Json) -> Json:
        username, groups = self.rng.choice(USERS)
        user = {"userInfo": {"username": username, "groups": [*groups, "system:masters", "system:authenticated"]}}
        changed = self.object(old["kind"], old["metadata"]["name"])
        requests: list[Json] = [
            {"operation": "CREATE", "object": self.object(old["kind"], f"{name}-new")},
            {"operation": "UPDATE", "oldObject": old, "object": changed},
            {"operation": "UPDATE", "oldObject": old, "object": changed | {"spec": old["spec"]}},
            {"operation": "DELETE", "oldObject": old},
        ]
        return user | self.rng.choice(requests)

    def rules(self, name: str) -> Json:
        return {"resourceRules": [self.rule(name) for _ in range(self.rng.randint(1, 3))]}

    def rule(self, name: str) -> Json:
        if self.rng.random() < 0.4:
            anything = {key: ["*"] for key in ("apiGroups", "apiVersions", "operations", "resources")}
            return anything | {"resourceNames": [f"{name}-old", f"{name}-new"]}
        resources = [["applications"], ["applications", "applicationsets"], ["*"], ["*/*"], ["applications/*"]]
        rule = {
            "apiGroups": self.rng.choice([["argoproj.io"]] * 6 + [["*"], ["", "argoproj.io"], ["apps"]]),
            "apiVersions": self.rng.choice([["v1alpha1"]] * 4 + [["*"]] * 4 + [["v1"]]),
            "operations": self.rng.choice([["*"], self.some(["CREATE", "UPDATE", "DELETE", "CONNECT"], 1, 4)]),
            "resources": self.rng.choice([*resources, ["*/status"]]),
            "resourceNames": self.rng.choice([[f"{name}-old", f"{name}-new"]] * 6 + [[f"{name}-old"], [f"{name}-new"]]),
        }
        return rule | self.sometimes(0.2, {"scope": self.rng.choice(["*", "Namespaced", "Cluster"])})

    def selector(self, key: str, values: list[str]) -> Json:
        operator = self.rng.choice(["In", "NotIn", "Exists", "DoesNotExist"])
        term = {"key": key, "operator": operator} | ({"values": self.some(values, 1, 2)} if "In" in operator else {})
        return self.sometimes(0.5, {"matchLabels": {key: self.rng.choice(values)}, "matchExpressions": [term]})

    def filters(self, name: str) -> Json:
        selectors = {
            "objectSelector": self.selector("env", ["prod", "dev", ""]),
            "namespaceSelector": self.selector("kubernetes.io/metadata.name", ["argocd", "other"]),
            "excludeResourceRules": [self.rule(name)],
            "matchPolicy": self.rng.choice(["Exact", "Equivalent"]),
        }
        return self.sometimes(0.15, selectors)

    def condition(self, variables: list[str]) -> str:
        uses = [use.format(f"variables.{name}") for name in variables for use in self.some(USES, 2, 2)]
        first, second = (self.rng.choice(CONDITIONS + uses * 3) for _ in range(2))
        return self.rng.choice([first, first, f"!({first})", f"({first}) || ({second})", f"({first}) && ({second})"])

    def validation(self, variables: list[str], warns: bool) -> Json:
        # The server cuts warnings short once they pass 4 KiB together.
        messages = [message for message in MESSAGES if not (warns and message.startswith(LONG))]
        messages += [f"'it is %s'.format([variables.{name}])" for name in variables[:1] if not warns]
        extras = {
            "message": self.rng.choice(["refused", " refused ", "pick a project"]),
            "messageExpression": self.rng.choice(messages),
            "reason": self.rng.choice(["Forbidden", "Invalid", "RequestEntityTooLarge"]),
        }
        return {"expression": self.condition(variables)} | self.sometimes(0.4, extras)

    def policy(self, name: str, warns: bool) -> Json:
        names = self.some(["a", "b", "c"], 0, 3)
        expressions = [
            self.rng.choice(VARIABLES + [f"variables.{n}" for n in names[:index]] * 3) for index in range(len(names))
        ]
        validations = [self.validation(names, warns) for _ in range(self.rng.randint(1, 3))]
        conditions = [self.condition([]) for _ in range(self.rng.choice([0, 0, 1, 2]))]
        # Enough costly expressions to come near the budget of the validations, or of the conditions.
        if self.rng.random() < 0.1:
            validations += [{"expression": COSTLY}] * self.rng.randint(9, 12)
        if self.rng.random() < 0.05:
            conditions += [COSTLY] * self.rng.randint(2, 3)
        annotations = self.some(ANNOTATIONS, 0, 2) if self.rng.random() < 0.3 else []
        spec = {
            "matchConstraints": self.rules(name) | self.filters(name),
            "matchConditions": [{"name": f"c{index}", "expression": text} for index, text in enumerate(conditions)],
            "variables": [{"name": key, "expression": text} for key, text in zip(names, expressions, strict=True)],
            "validations": validations,
            "auditAnnotations": [
                {"key": f"k{index}", "valueExpression": text} for index, text in enumerate(annotations)
            ],
        }
        return spec | self.sometimes(0.6, {"failurePolicy": self.rng.choice(["Fail", "Ignore"])})
