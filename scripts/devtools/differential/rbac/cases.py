"""Generates roles, bindings and access questions, and names the edge cases that each question covers."""

import random
from typing import Any

from devtools import Json

RBAC = "rbac.authorization.k8s.io"
NAMESPACES = ["rbac-a", "rbac-b", "rbac-c"]
VERBS = ["get", "list", "watch", "create", "patch", "delete", "bind", "escalate", "Get", "*"]
GROUPS = ["", "", "apps", "example.com", RBAC, "*.k8s.io", "*"]
RESOURCES = ["pods", "pods/log", "pods/*", "*/scale", "*/*", "secrets", "deployments", "deployments/scale"]
RESOURCES += ["roles", "clusterroles", "namespaces", "nodes/proxy", "Pods", "pod*", "*"]
NAMES = ["web", "db", "view", "role-0", "", "*"]
URLS = ["/logs", "/logs/", "/logs/*", "/log*", "/a/*/b", "/a/x/b", "/a**", "/metrics", "/*", "*"]
USERS = ["kim", "Kim", "*", "system:anonymous", "system:kube-scheduler", "system:serviceaccount:rbac-a:bot"]
TEAMS = ["ops", "dev", "*", "system:serviceaccounts", "system:serviceaccounts:rbac-a", "system:monitoring"]
DEFAULT_ROLES = ["view", "edit", "admin", "cluster-admin", "system:node", "system:monitoring", "absent"]
WRITER = "system:serviceaccount:rbac-a:bot"


def rbac_object(kind: str, name: str, namespace: str, **fields: Any) -> Json:
    metadata = {"name": name} | ({"namespace": namespace} if namespace else {})
    return {"apiVersion": f"{RBAC}/v1", "kind": ("" if namespace else "Cluster") + kind, "metadata": metadata} | fields


def selects(role: Json, other: Json) -> bool:
    """Whether the aggregation rule of `role` selects `other`."""
    labels = other["metadata"].get("labels", {})

    def holds(term: Json) -> bool:
        is_present = labels.get(term["key"]) in term["values"] if "values" in term else term["key"] in labels
        return is_present == (term["operator"] in ("In", "Exists"))

    return role is not other and any(
        selector.get("matchLabels", {}).items() <= labels.items()
        and all(map(holds, selector.get("matchExpressions", [])))
        for selector in role.get("aggregationRule", {}).get("clusterRoleSelectors", [])
    )


def account_of(subject: Json, binding: Json) -> str:
    namespace = subject.get("namespace") or binding["metadata"].get("namespace")
    return f"system:serviceaccount:{namespace}:{subject['name']}"


class Scenario:
    """A round's objects and the default ClusterRoles, indexed to choose questions. It never decides an answer."""

    def __init__(self, manifests: list[Json], defaults: list[Json]) -> None:
        self.rules: list[Json] = [rule for manifest in manifests for rule in manifest.get("rules", [])]
        self.bindings = [manifest for manifest in manifests if "roleRef" in manifest]
        roles = [manifest for manifest in manifests if "roleRef" not in manifest] + defaults
        self.roles = {(role["metadata"].get("namespace", ""), role["metadata"]["name"]): role for role in roles}
        cluster = {name: role for (namespace, name), role in self.roles.items() if not namespace}
        self.selected = {name: [n for n in cluster if selects(role, cluster[n])] for name, role in cluster.items()}

    def role_of(self, binding: Json) -> Json | None:
        namespace = binding["metadata"]["namespace"] if binding["roleRef"]["kind"] == "Role" else ""
        return self.roles.get((namespace, binding["roleRef"]["name"]))

    def aggregated(self, role: Json) -> list[Json]:
        """The roles whose rules `role` aggregates, directly or not. In a cycle that includes itself."""
        names = list(self.selected[role["metadata"]["name"]]) if role["kind"] == "ClusterRole" else []
        for name in names:
            names += [other for other in self.selected[name] if other not in names]
        return [self.roles["", name] for name in names]

    def edge_cases(self, binding: Json, subject: Json, rule: Json, holder: Json | None) -> list[str]:
        role = self.role_of(binding)
        aggregated = self.aggregated(role) if role else []
        words = [word for key in ("apiGroups", "resources", "verbs") for word in rule.get(key, [])]
        is_aggregated = role is not None and holder is not role and holder in aggregated
        is_group = subject["kind"] == "Group"
        reached = {
            "wildcard": any("*" in word for word in words),
            "subresource": any("/" in word for word in rule.get("resources", [])),
            "resourceNames": "resourceNames" in rule,
            "URL": "nonResourceURLs" in rule,
            "group": is_group,
            "group of accounts": is_group and subject["name"].startswith("system:serviceaccounts"),
            "account without a namespace": subject["kind"] == "ServiceAccount" and "namespace" not in subject,
            "aggregation": is_aggregated,
            "aggregation chain": bool(is_aggregated and role and holder and not selects(role, holder)),
            "aggregation cycle": role in aggregated,
            "rule in an aggregating role": holder is not None and "aggregationRule" in holder,
            "missing role": role is None,
        }
        return [name for name, is_reached in reached.items() if is_reached]


class Generator(random.Random):
    """Draws from small vocabularies, so that questions often match a rule."""

    def some(self, words: list[str], most: int) -> list[str]:
        return self.sample(words, self.randint(1, most))

    def rule(self, namespace: str) -> Json:
        if not namespace and self.random() < 0.2:
            return {"nonResourceURLs": self.some(URLS, 2), "verbs": self.some(VERBS, 3)}
        rule = {"apiGroups": self.some(GROUPS, 2), "resources": self.some(RESOURCES, 3), "verbs": self.some(VERBS, 3)}
        return rule | ({"resourceNames": self.some(NAMES, 2)} if self.random() < 0.2 else {})

    def selector(self, own_tier: int, allows_cycles: bool) -> Json:
        tier = f"tier-{self.randrange(4 if allows_cycles else own_tier)}"
        terms: list[Json] = [{"key": "colour", "operator": "NotIn", "values": ["red"]}]
        terms += [{"key": "colour", "operator": "In", "values": ["red", "blue"]}]
        terms += [{"key": "colour", "operator": operator} for operator in ("Exists", "DoesNotExist")]
        if allows_cycles and self.random() < 0.15:
            defaults = {"matchLabels": {f"{RBAC}/aggregate-to-edit": "true"}}
            return self.choice([{}, {"matchExpressions": [self.choice(terms)]}, defaults])
        return {"matchLabels": {tier: "true"}, "matchExpressions": self.sample(terms, self.randint(0, 1))}

    def cluster_role(self, index: int, has_cycles: bool) -> Json:
        """In a cycle, timing decides if an aggregating role keeps its own rules, so there it is given none."""
        role = rbac_object("Role", f"role-{index}", "", rules=[self.rule("") for _ in range(self.randint(0, 3))])
        labels = {f"tier-{index // 2}": self.choice(["true", "true", "true", "True"])}
        labels |= {"colour": self.choice(["red", "blue", "green"])} if self.random() < 0.6 else {}
        labels |= {f"{RBAC}/aggregate-to-{self.choice(DEFAULT_ROLES[:3])}": "true"} if self.random() < 0.15 else {}
        role["metadata"]["labels"] = labels
        ring = {3: "tier-2", 5: "tier-3", 7: "tier-1"} if has_cycles else {}
        if index in ring or (index >= 2 and self.random() < 0.5):
            selectors = [self.selector(index // 2, has_cycles) for _ in range(self.randint(1, 2))]
            selectors += [{"matchLabels": {ring[index]: "true"}}] if index in ring else []
            role |= {"aggregationRule": {"clusterRoleSelectors": selectors}} | ({"rules": []} if has_cycles else {})
        return role

    def subject(self, namespace: str) -> Json:
        account = {"kind": "ServiceAccount", "name": self.choice(["bot", "bot", "default"])}
        if not namespace or self.random() < 0.6:
            account["namespace"] = self.choice(NAMESPACES[:2])
        group = self.choice([*TEAMS, "system:authenticated", "system:unauthenticated"])
        return self.choice(
            [account, account, {"kind": "User", "name": self.choice(USERS)}, {"kind": "Group", "name": group}]
        )

    def binding(self, name: str) -> Json:
        namespace = self.choice(["", *NAMESPACES[:2]])
        kind = "Role" if namespace and self.random() < 0.4 else "ClusterRole"
        role = f"role-{self.randrange(3 if kind == 'Role' else 8)}"
        role = self.choice(DEFAULT_ROLES) if self.random() < 0.15 else role
        reference = {"apiGroup": RBAC, "kind": kind, "name": role}
        subjects = [self.subject(namespace) for _ in range(self.randint(1, 2))]
        return rbac_object("RoleBinding", name, namespace, roleRef=reference, subjects=subjects)

    def manifests(self, has_cycles: bool) -> list[Json]:
        manifests = [self.cluster_role(index, has_cycles) for index in range(8)]
        for namespace in NAMESPACES[:2]:
            manifests += [rbac_object("Role", f"role-{n}", namespace, rules=[self.rule(namespace)]) for n in range(2)]
        manifests += [self.binding(f"binding-{index}") for index in range(12)]
        kinds = ["roles", "rolebindings", "clusterroles", "clusterrolebindings"]
        writes = [{"apiGroups": [RBAC], "resources": kinds, "verbs": ["get", "create", "patch", "update"]}]
        writes += [{"apiGroups": [""], "resources": ["namespaces"], "verbs": ["get"]}]
        reference = {"apiGroup": RBAC, "kind": "ClusterRole", "name": "writer"}
        subjects = [{"kind": "ServiceAccount", "name": "bot", "namespace": "rbac-a"}]
        manifests += [rbac_object("Role", "writer", "", rules=writes)]
        manifests += [rbac_object("RoleBinding", "writer", "", roleRef=reference, subjects=subjects)]
        self.shuffle(manifests)
        return manifests

    def question(self, scenario: Scenario) -> tuple[Json, list[str]]:
        """Follows one binding to a rule, and changes some parts of the request that it would allow."""
        binding = self.choice(scenario.bindings)
        subject, role = self.choice(binding["subjects"]), scenario.role_of(binding)
        holders = [each for each in ([role, *scenario.aggregated(role)] if role else []) if each.get("rules")]
        holder = self.choice(holders) if holders and self.random() < 0.85 else None
        rule = self.choice(holder["rules"] if holder else scenario.rules)

        user = self.choice([*USERS, "system:serviceaccount:rbac-b:default", "nobody", "nobody"])
        groups = self.sample(TEAMS, self.choice([0, 0, 0, 1])) + ["system:masters"] * (self.random() < 0.005)
        if self.random() < 0.9:
            user = {"ServiceAccount": account_of(subject, binding), "User": subject["name"]}.get(subject["kind"], user)
            groups += [subject["name"]] * (subject["kind"] == "Group")
        if "system:unauthenticated" not in groups:
            groups += ["system:unauthenticated" if user == "system:anonymous" else "system:authenticated"]
        request = self.request(rule, binding["metadata"].get("namespace", ""))
        return {"user": user, "groups": groups} | request, scenario.edge_cases(binding, subject, rule, holder)

    def impersonation(self, scenario: Scenario) -> Json:
        """An account that states no group, and so gets the groups that the server adds."""
        account = f"system:serviceaccount:{self.choice(NAMESPACES[:2])}:{self.choice(['bot', 'other'])}"
        return self.question(scenario)[0] | {"user": account, "groups": []}

    def request(self, rule: Json, namespace: str) -> Json:
        def near(key: str, words: list[str]) -> str:
            return str(self.choice(rule[key] if key in rule and self.random() < 0.85 else words))

        question: Json = {"verb": near("verbs", VERBS)}
        if "nonResourceURLs" in rule:
            path = near("nonResourceURLs", [*URLS, "/version", "/api/v1"])
            path = path.replace("*", self.choice(["*", "", "x", "x/y"]))
            return question | {"nonResourceURL": "/" + path.removeprefix("/")}
        path = near("resources", RESOURCES).replace("*", self.choice(["*", "pods", "deployments"]))
        resource, subresource = (path, "") if self.random() < 0.05 else path.partition("/")[::2]
        return question | {
            "group": near("apiGroups", GROUPS),
            "resource": resource,
            "subresource": subresource if self.random() < 0.9 else self.choice(["scale", "log", "*", ""]),
            "name": near("resourceNames", NAMES),
            "namespace": namespace if self.random() < 0.6 else self.choice(["", *NAMESPACES, "kube-system"]),
        }

    def write(self, index: int, rules: list[Json]) -> Json:
        """A binding, or a role with part of an existing rule, which the writer may hold."""
        if self.random() < 0.4:
            return self.binding(f"new-{index}")
        rule = {key: self.some(words, 1) for key, words in self.choice(rules).items()}
        namespace = "" if "nonResourceURLs" in rule else self.choice(["", *NAMESPACES[:2]])
        role = rbac_object("Role", f"new-{index}", namespace, rules=[rule])
        if not namespace and self.random() < 0.15:
            role |= {"aggregationRule": {"clusterRoleSelectors": [{"matchLabels": {"a": "b"}}]}, "rules": []}
        return role
