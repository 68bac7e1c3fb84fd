"""Random ApplicationSets: generators, a template, a patch and options."""

import json
from random import Random

from devtools import Json
from devtools.differential.appsets.generators import Generator, Generators
from devtools.differential.appsets.texts import Parameter, Texts
from devtools.differential.appsets.world import IN_CLUSTER, PROJECTS, REPOSITORY, World, data

FINALIZERS = ["resources-finalizer.argocd.argoproj.io", "example.com/one", "example.com/two", "example.com/three"]
OPTIONS = [[], [], [], ["missingkey=error"], ["missingkey=zero"], ["missingkey=error", "missingkey=invalid"]]
ODD_PATCHES = ["", "# nothing", "[]", "text", "{spec: {}}", "spec:\n  a: b\n   c: d", "spec: null", "metadata: null"]
ODD_PATCHES += ["spec: {revisionHistoryLimit: '3'}", "spec: {revisionHistoryLimit: 1.5}", "spec: {sources: {}}"]
ODD_PATCHES += ["metadata: {labels: {a: 1}}", "spec: {$patch: merge}", "status: {health: 1}", "spec: {info: [null]}"]
ODD_PATCHES += ["spec: {source: {TargetRevision: v2, PATH: other}}", "spec: {syncpolicy: {automated: {}}}"]
ODD_PATCHES += ["spec: {destination: {$retainKeys: [server]}}", "spec: {destination: {$retainKeys: [], name: a}}"]
ODD_PATCHES += ["metadata: {$deleteFromPrimitiveList/finalizers: [example.com/one]}", "metadata: {generation: a}"]
ODD_PATCHES += ["operation: {sync: {revision: main, prune: false}}", "kind: Other\nmetadata: {generateName: a}"]


class Templates:
    """Writes parts of an Application, often with empty and zero values."""

    def __init__(self, texts: Texts, parameters: list[Parameter]) -> None:
        self.texts, self.rng, self.parameters = texts, texts.rng, parameters

    def text(self) -> str:
        return self.texts.text(self.parameters) if self.texts.chance(0.6) else self.rng.choice(["", "", "a", "b"])

    def some(self, share: float, **fields: object) -> Json:
        return {key: value for key, value in fields.items() if self.texts.chance(share)}

    def flags(self, *names: str) -> Json:
        return self.some(0.3, **{name: self.texts.chance(0.4) for name in names})

    def several(self, *items: object) -> list[object]:
        return list(items[: self.rng.randrange(len(items) + 1)])

    def values(self) -> Json:
        return self.some(0.6, a=data(self.rng), b={"tag": self.text(), "none": None}, c=[self.text(), None])

    def source(self) -> Json:
        parameter = {"name": "a", "value": self.text()} | self.flags("forceString")
        helm = self.some(0.3, parameters=self.several(parameter), valueFiles=self.several(self.text()))
        helm |= self.some(0.6, valuesObject=self.values()) | self.some(0.2, values=self.text()) | self.flags("skipCrds")
        replicas = self.several({"name": "web", "count": self.rng.choice([0, 2, "3"])})
        kustomize = self.some(
            0.3, namePrefix=self.text(), commonLabels=self.some(0.5, a=self.text()), replicas=replicas
        )
        kustomize |= self.flags("forceCommonLabels", "ignoreMissingComponents")
        variables = self.several({"name": "a", "value": self.text()} | self.flags("code"))
        directory = self.flags("recurse") | self.some(0.3, include=self.text(), jsonnet=self.some(0.6, tlas=variables))
        own = {"name": "p"} | self.some(0.4, string=self.text(), array=self.several("a"), map=self.some(0.5, a="b"))
        plugin = self.some(0.5, env=self.several({"name": "A", "value": self.text()}), parameters=self.several(own))
        tools = [{}, {"helm": helm}, {"helm": helm}, {"kustomize": kustomize}, {"directory": directory}]
        tool: Json = self.rng.choice([*tools, {"plugin": plugin}])
        return {"repoURL": REPOSITORY} | self.some(0.6, path=self.text(), targetRevision=self.text()) | tool

    def sync_policy(self) -> Json:
        retry = self.some(0.5, limit=self.rng.choice([0, 3]), backoff=self.some(0.5, factor=0, duration=""))
        policy = self.some(0.5, automated=self.flags("prune", "selfHeal", "enabled", "allowEmpty"))
        policy |= self.some(0.3, syncOptions=self.several("CreateNamespace=true", "Prune=false"))
        return policy | self.some(0.15, retry=retry, managedNamespaceMetadata=self.some(0.5, labels={}))

    def spec(self, share: float) -> Json:
        """The optional fields of a spec."""
        ignored = {"kind": "Deployment"} | self.some(0.5, group="", jsonPointers=self.several("/spec/replicas"))
        spec = self.some(share, syncPolicy=self.sync_policy())
        spec |= self.some(
            share / 3, ignoreDifferences=self.several(ignored), revisionHistoryLimit=self.rng.randrange(2)
        )
        return spec | self.some(share / 3, info=self.several({"name": "a", "value": self.text()}))

    def metadata(self) -> Json:
        label = self.text() if self.texts.dares() else self.rng.choice(["", "a", "b"])
        finalizers = self.rng.sample(FINALIZERS, self.rng.randrange(4))
        return self.some(0.3, labels=self.some(0.7, team=label), finalizers=finalizers, namespace="elsewhere")

    def destination(self) -> Json:
        choices = [{"server": IN_CLUSTER}]
        if ("server",) in self.parameters:
            choices += [{"server": self.texts.tag(("server",))}, {"name": self.texts.tag(("name",)), "server": ""}]
        if self.texts.dares():
            choices = [{}, {"name": "absent"}, {"name": "in-cluster"}, {"name": "lab", "server": IN_CLUSTER}]
        return self.rng.choice(choices) | self.some(0.7, namespace=self.text())

    def template(self, name: str) -> Json:
        annotations = {f"a{number}": self.texts.text(self.parameters) for number in range(self.rng.randrange(4))}
        if self.texts.is_go and self.texts.chance(0.6):
            annotations["all"] = "{{ toJson . }}"
        if self.parameters and self.texts.chance(0.1):
            annotations[f"key-{self.texts.tag(self.parameters[0])}-end"] = "templated"
        project = self.rng.choice(["", "absent", self.text()] if self.texts.dares() else PROJECTS)
        sources = {"source": self.source()} if self.texts.chance(0.8) else {"sources": [self.source(), self.source()]}
        spec = {"project": project, "destination": self.destination()} | sources | self.spec(0.5)
        return {"metadata": self.metadata() | {"name": name, "annotations": annotations}, "spec": spec}

    def own_template(self) -> Json:
        """A generator's template. The schema requires its empty fields."""
        spec = {"project": self.rng.choice(["", "", "shop"]), "destination": self.some(0.4, namespace=self.text())}
        spec |= self.some(0.5, source=self.source() | self.some(0.5, repoURL="")) | self.spec(0.5)
        return {"metadata": self.metadata() | self.some(0.3, annotations={"a0": self.text()}), "spec": spec}

    def patch(self) -> str:
        if self.texts.chance(0.25):
            return self.rng.choice(ODD_PATCHES)
        # Free text could break the patch's syntax, so the parameters come in through single tags.
        fixed = Templates(Texts(self.rng, is_go=False, risk=0), [])
        spec = fixed.spec(0.5) | self.some(0.6, source=fixed.source()) | self.some(0.1, project="other", unknown=1)
        spec |= self.some(0.1, sources=self.several(fixed.source()))
        if self.texts.chance(0.3):
            spec["source"] = {"helm": {"valuesObject": fixed.values()}}
        patch = {"metadata": fixed.metadata() | self.some(0.4, annotations={"a0": None, "patched": "@"}), "spec": spec}
        for block in (patch["metadata"], spec, spec.get("source"), spec.get("syncPolicy")):
            if block and self.texts.chance(0.2):
                directives = [{"$patch": "replace"}, {"$patch": "delete"}]
                key = self.rng.choice(list(block))
                takes_directive = isinstance(block[key], dict) or self.texts.dares()
                block[key] = self.rng.choice([None, *directives]) if takes_directive else None
                if isinstance(block[key], dict) and self.texts.chance(0.5):
                    block[key] = {"$patch": "replace", "a": "b"}
        text = json.dumps(patch, indent=1).replace("{{", "(").replace("}}", ")")
        text = text.replace("@", self.texts.tag(self.rng.choice(self.parameters or [("absent",)])))
        if self.texts.chance(0.3):
            return text
        # After `---`, the controller reads it as YAML.
        is_conditional = self.texts.is_go and self.texts.chance(0.2)
        return f"{{{{ if .size }}}}\n--- {text}\n{{{{ end }}}}" if is_conditional else f"--- {text}"


def application_name(texts: Texts, prefix: str, generators: list[Generator]) -> str:
    """Starts with the set's name, so that no two sets compete for an Application."""
    if texts.is_go and (len(generators) > 1 or texts.chance(0.5)):
        return prefix + "-{{ toJson . | sha1sum | trunc 8 }}"
    parts = [texts.tag(parameter) for parameter in generators[0].identity]
    return "-".join([prefix, *(parts[1:] if texts.dares() else parts)])


def application_set(rng: Random, world: World, name: str) -> Json:
    texts = Texts(rng, is_go=rng.random() < 0.65, risk=rng.choice([0, 0, 0.03, 0.1]))
    generators = [Generators(texts, world).any() for _ in range(2 if texts.chance(0.12) else 1)]
    templates = Templates(texts, generators[0].parameters)
    spec: Json = {"generators": [generator.entry for generator in generators]}
    spec["template"] = template = templates.template(application_name(texts, name, generators))
    for number, generator in enumerate(generators):
        if number or texts.chance(0.2):
            body = next(iter(generator.entry.values()))
            body["template"] = Templates(texts, generator.parameters).own_template()
            body["template"]["metadata"]["name"] = application_name(texts, f"{name}-{number}", [generator])
    if texts.is_go:
        spec["goTemplate"] = True
        spec["goTemplateOptions"] = [rng.choice(["missingkey=eror", ""])] if texts.dares() else rng.choice(OPTIONS)
        if texts.chance(0.08):
            # A template can change its parameters for the strings that are rendered after it.
            template["spec"]["destination"]["namespace"] = '{{ $_ := set . "tier" "changed" }}shop'
            template["spec"]["info"] = [{"name": "after", "value": "{{ .tier }}"}]
    if texts.chance(0.3):
        spec["templatePatch"] = templates.patch()
    steps = templates.several({"matchExpressions": [{"key": "team", "operator": "In", "values": ["nobody"]}]})
    spec |= templates.some(0.15, syncPolicy=templates.flags("preserveResourcesOnDeletion"))
    spec |= templates.some(0.15, strategy={"type": "RollingSync", "rollingSync": {"steps": steps}})
    metadata = {"name": name, "namespace": "argocd"}
    return {"apiVersion": "argoproj.io/v1alpha1", "kind": "ApplicationSet", "metadata": metadata, "spec": spec}
