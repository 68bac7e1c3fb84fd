"""Model-written objects that the API server accepts, which the mutations start from."""

import base64

from devtools import Json
from devtools.differential.workloads.pods import CLAIM, EXPRESSIONS, LABELS, NODES, POD_SPECS, SELECTOR, plain

RBAC = "rbac.authorization.k8s.io"


def manifest(api_version: str, kind: str, **fields: object) -> Json:
    return {"apiVersion": api_version, "kind": kind, "metadata": {}, **fields}


def template(pod: Json, **fields: object) -> Json:
    return {"metadata": {"labels": LABELS, "annotations": {"example.com/scrape": "true"}}, "spec": pod | fields}


def controller(kind: str, pod: Json, **fields: object) -> Json:
    return manifest("apps/v1", kind, spec={"selector": SELECTOR, "template": template(pod), **fields})


def job_spec(pod: Json, **fields: object) -> Json:
    return {"template": template(pod, restartPolicy="Never"), **fields}


def cron_job(job: Json, **fields: object) -> Json:
    return manifest("batch/v1", "CronJob", spec={"schedule": "15 3 * * 1-5", "jobTemplate": {"spec": job}, **fields})


def around_pods() -> list[Json]:
    """Each Pod spec in each common owner."""
    return [
        seed
        for pod in POD_SPECS
        for seed in (
            manifest("v1", "Pod", spec=pod),
            controller("Deployment", pod),
            controller("StatefulSet", pod, serviceName="cart"),
            controller("DaemonSet", pod),
            manifest("batch/v1", "Job", spec=job_spec(pod)),
            cron_job(job_spec(pod)),
        )
    ]


def controllers() -> list[Json]:
    pod, rolling = plain(), {"type": "RollingUpdate", "rollingUpdate": {"maxSurge": "25%", "maxUnavailable": 0}}
    stateful: Json = {"serviceName": "cart", "replicas": 3, "podManagementPolicy": "Parallel"}
    stateful |= {"updateStrategy": {"type": "RollingUpdate", "rollingUpdate": {"partition": 1}}}
    stateful |= {"volumeClaimTemplates": [{"metadata": {"name": "data"}, "spec": CLAIM}]}
    mounts = {"containers": [pod["containers"][0] | {"volumeMounts": [{"name": "data", "mountPath": "/data"}]}]}
    failures = [
        {"action": "FailJob", "onExitCodes": {"containerName": "app", "operator": "In", "values": [1, 42]}},
        {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]},
    ]
    indexed: Json = {"completionMode": "Indexed", "completions": 4, "parallelism": 2, "backoffLimitPerIndex": 1}
    return [
        controller("Deployment", pod, replicas=2, strategy=rolling, minReadySeconds=5, progressDeadlineSeconds=120),
        controller("Deployment", pod, strategy={"type": "Recreate"}, selector=EXPRESSIONS, revisionHistoryLimit=3),
        controller("StatefulSet", mounts, **stateful),
        controller("DaemonSet", pod, updateStrategy=rolling),
        controller("ReplicaSet", pod, replicas=2),
        manifest("v1", "ReplicationController", spec={"selector": {"app": "cart"}, "template": template(pod)}),
        manifest("batch/v1", "Job", spec=job_spec(pod, backoffLimit=2, podFailurePolicy={"rules": failures})),
        manifest("batch/v1", "Job", spec=job_spec(pod, ttlSecondsAfterFinished=60, **indexed)),
        manifest("batch/v1", "Job", spec=job_spec(pod, manualSelector=True, selector=SELECTOR, suspend=True)),
        cron_job(job_spec(pod), timeZone="Europe/Berlin", concurrencyPolicy="Forbid", startingDeadlineSeconds=60),
    ]


def networking() -> list[Json]:
    http = {"name": "http", "port": 80, "targetPort": "http", "appProtocol": "http"}
    ports = [http, {"name": "dns", "port": 53, "targetPort": 5353, "protocol": "UDP"}]
    balanced: Json = {"type": "LoadBalancer", "externalTrafficPolicy": "Local", "loadBalancerClass": "example.com/lb"}
    services: list[Json] = [
        {"selector": LABELS, "ports": ports},
        {"selector": LABELS, "ports": [{"port": 80}], "clusterIP": "None"},
        {"type": "NodePort", "ports": [{"port": 80, "nodePort": 30080}], "sessionAffinity": "ClientIP"},
        balanced | {"ports": [http], "loadBalancerSourceRanges": ["192.0.2.0/24"]},
        {"ports": [{"port": 80}], "clusterIP": "10.96.0.9", "externalIPs": ["192.0.2.9"]},
        {"type": "ExternalName", "externalName": "db.example.com"},
    ]
    backend = {"service": {"name": "cart", "port": {"number": 80}}}
    paths = [
        {"path": "/cart", "pathType": "Prefix", "backend": backend},
        {"path": "/", "pathType": "Exact", "backend": {"service": {"name": "home", "port": {"name": "http"}}}},
    ]
    ingress: Json = {"ingressClassName": "nginx", "rules": [{"host": "shop.example.com", "http": {"paths": paths}}]}
    ingress |= {"tls": [{"hosts": ["*.example.com"], "secretName": "tls"}]}
    parameters = {"apiGroup": "example.com", "kind": "Settings", "name": "public"}
    peers = [{"podSelector": SELECTOR, "namespaceSelector": EXPRESSIONS}]
    blocks = [{"ipBlock": {"cidr": "10.0.0.0/8", "except": ["10.1.0.0/16"]}}]
    policy: Json = {"podSelector": SELECTOR, "policyTypes": ["Ingress", "Egress"]}
    policy |= {"ingress": [{"from": peers, "ports": [{"port": "http"}]}]}
    policy |= {"egress": [{"to": blocks, "ports": [{"protocol": "TCP", "port": 8000, "endPort": 9000}]}]}
    group, port = "networking.k8s.io/v1", {"name": "db", "port": 5432}
    addresses = {"addressType": "IPv4", "endpoints": [{"addresses": ["192.0.2.4"]}], "ports": [port]}
    return [
        *(manifest("v1", "Service", spec=spec) for spec in services),
        manifest(group, "Ingress", spec=ingress),
        manifest(group, "Ingress", spec={"defaultBackend": backend}),
        manifest(group, "IngressClass", spec={"controller": "example.com/ingress", "parameters": parameters}),
        manifest(group, "NetworkPolicy", spec=policy),
        manifest("v1", "Endpoints", subsets=[{"addresses": [{"ip": "192.0.2.4"}], "ports": [port]}]),
        manifest("discovery.k8s.io/v1", "EndpointSlice", **addresses),
    ]


def data() -> list[Json]:
    text = base64.b64encode(b"sample").decode()
    local = {"local": {"path": "/mnt/disk"}, "nodeAffinity": {"required": {"nodeSelectorTerms": [NODES]}}}
    csi = {"csi": {"driver": "disk.example.com", "volumeHandle": "vol-1"}, "persistentVolumeReclaimPolicy": "Retain"}
    volume = {"capacity": {"storage": "10Gi"}, "accessModes": ["ReadWriteOnce"], "storageClassName": "fast"}
    snapshot = {"apiGroup": "snapshot.storage.k8s.io", "kind": "VolumeSnapshot", "name": "nightly"}
    storage: Json = {"provisioner": "disk.example.com", "parameters": {"type": "ssd"}, "reclaimPolicy": "Retain"}
    storage |= {"allowedTopologies": [{"matchLabelExpressions": [{"key": "zone", "values": ["a"]}]}]}
    return [
        manifest("v1", "ConfigMap", data={"app.yaml": "a: 1", "MODE": "live"}, binaryData={"logo.png": text}),
        manifest("v1", "ConfigMap", data={"MODE": "live"}, immutable=True),
        manifest("v1", "Secret", data={"login": text}, stringData={"note": "sample"}),
        manifest("v1", "Secret", type="kubernetes.io/tls", data={"tls.crt": text, "tls.key": text}, immutable=True),
        manifest("v1", "Secret", type="kubernetes.io/dockerconfigjson", stringData={".dockerconfigjson": "{}"}),
        manifest("v1", "Secret", type="kubernetes.io/basic-auth", data={"username": text}),
        manifest("v1", "Secret", type="kubernetes.io/ssh-auth", data={"ssh-privatekey": text}),
        manifest("v1", "PersistentVolumeClaim", spec=CLAIM),
        manifest("v1", "PersistentVolumeClaim", spec=CLAIM | {"volumeMode": "Block", "dataSource": snapshot}),
        manifest("v1", "PersistentVolume", spec=volume | local),
        manifest("v1", "PersistentVolume", spec=volume | csi),
        manifest("storage.k8s.io/v1", "StorageClass", **storage),
    ]


def scaling() -> list[Json]:
    bounds: Json = {"scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "cart"}}
    bounds |= {"minReplicas": 2, "maxReplicas": 10}
    average = {"metric": {"name": "requests"}, "target": {"type": "AverageValue", "averageValue": "100"}}
    door = {"describedObject": {"apiVersion": "networking.k8s.io/v1", "kind": "Ingress", "name": "shop"}}
    usage = {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}
    metrics = [
        {"type": "Resource", "resource": usage},
        {"type": "ContainerResource", "containerResource": usage | {"container": "app"}},
        {"type": "Pods", "pods": average},
        {"type": "External", "external": average},
        {"type": "Object", "object": average | door | {"target": {"type": "Value", "value": "2k"}}},
    ]
    down = {"stabilizationWindowSeconds": 300, "policies": [{"type": "Percent", "value": 10, "periodSeconds": 60}]}
    autoscaler = "HorizontalPodAutoscaler"
    return [
        manifest("autoscaling/v2", autoscaler, spec=bounds | {"metrics": metrics}),
        manifest("autoscaling/v2", autoscaler, spec=bounds | {"behavior": {"scaleDown": down}}),
        manifest("autoscaling/v1", autoscaler, spec=bounds | {"targetCPUUtilizationPercentage": 70}),
        manifest("policy/v1", "PodDisruptionBudget", spec={"selector": SELECTOR, "minAvailable": 1}),
        manifest("policy/v1", "PodDisruptionBudget", spec={"selector": EXPRESSIONS, "maxUnavailable": "25%"}),
    ]


def governance() -> list[Json]:
    rule = {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get"], "resourceNames": ["site"]}
    subjects = [{"kind": "ServiceAccount", "name": "cart", "namespace": "shop"}, {"kind": "Group", "name": "shop"}]
    binding = {"subjects": subjects, "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": "view"}}
    limit: Json = {"type": "Container", "min": {"cpu": "10m"}, "max": {"cpu": "2", "memory": "2Gi"}}
    limit |= {"default": {"cpu": "500m"}, "defaultRequest": {"cpu": "100m"}}
    # No request matches this webhook, so the server never calls it.
    requests = {"apiGroups": ["example.com"], "apiVersions": ["v1"], "resources": ["carts"], "operations": ["CREATE"]}
    hook: Json = {"name": "carts.example.com", "sideEffects": "None", "admissionReviewVersions": ["v1"]}
    hook |= {"rules": [requests], "clientConfig": {"service": {"name": "hook", "namespace": "shop", "path": "/check"}}}
    hooks = "admissionregistration.k8s.io/v1"
    return [
        manifest(f"{RBAC}/v1", "Role", rules=[rule]),
        manifest(f"{RBAC}/v1", "ClusterRole", rules=[rule, {"nonResourceURLs": ["/metrics"], "verbs": ["get"]}]),
        manifest(f"{RBAC}/v1", "RoleBinding", **binding),
        manifest(f"{RBAC}/v1", "ClusterRoleBinding", **binding),
        manifest("v1", "ServiceAccount", imagePullSecrets=[{"name": "registry"}]),
        manifest("v1", "Namespace"),
        manifest("v1", "LimitRange", spec={"limits": [limit, {"type": "Pod", "max": {"memory": "4Gi"}}]}),
        manifest("v1", "ResourceQuota", spec={"hard": {"requests.cpu": "8", "pods": 20}, "scopes": ["NotTerminating"]}),
        manifest("scheduling.k8s.io/v1", "PriorityClass", value=1000, preemptionPolicy="Never"),
        manifest("node.k8s.io/v1", "RuntimeClass", handler="runsc"),
        manifest(hooks, "ValidatingWebhookConfiguration", webhooks=[hook | {"timeoutSeconds": 5}]),
        manifest(hooks, "MutatingWebhookConfiguration", webhooks=[hook | {"objectSelector": SELECTOR}]),
    ]


# A case draws a family first. Those that change most in a repository are listed more than once.
FAMILIES = [
    *[around_pods()] * 4,
    controllers(),
    controllers(),
    networking(),
    networking(),
    data(),
    scaling(),
    governance(),
]
