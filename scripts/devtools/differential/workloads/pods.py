"""Model-written Pod specs that the API server accepts."""

from devtools import Json

LABELS = {"app": "cart", "tier": "web"}
SELECTOR = {"matchLabels": {"app": "cart"}}
EXPRESSIONS = {"matchExpressions": [{"key": "tier", "operator": "In", "values": ["web", "api"]}]}
CLAIM = {"accessModes": ["ReadWriteOnce"], "storageClassName": "fast", "resources": {"requests": {"storage": "10Gi"}}}
NODES = {"matchExpressions": [{"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["a", "b"]}]}
REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"
PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"


def container(name: str, **fields: object) -> Json:
    return {"name": name, "image": f"registry.example.com/shop/{name}:1.4.2", **fields}


def served() -> Json:
    request = {"path": "/healthz", "port": "http", "httpHeaders": [{"name": "X-Probe", "value": "1"}]}
    app = container(
        "app",
        imagePullPolicy="IfNotPresent",
        ports=[{"name": "http", "containerPort": 8080}, {"name": "dns", "containerPort": 5353, "protocol": "UDP"}],
        resources={"requests": {"cpu": "250m", "memory": "256Mi"}, "limits": {"cpu": 1, "memory": "1Gi"}},
        livenessProbe={"httpGet": request, "initialDelaySeconds": 10, "periodSeconds": 5},
        readinessProbe={"tcpSocket": {"port": 8080}, "successThreshold": 2},
        startupProbe={"grpc": {"port": 9090}, "failureThreshold": 30},
        lifecycle={"preStop": {"sleep": {"seconds": 5}}, "postStart": {"exec": {"command": ["warm"]}}},
    )
    return {"containers": [app], "terminationGracePeriodSeconds": 45}


def configured() -> Json:
    env = [
        {"name": "MODE", "value": "live"},
        {"name": "POD_IP", "valueFrom": {"fieldRef": {"fieldPath": "status.podIP"}}},
        {"name": "APP", "valueFrom": {"fieldRef": {"fieldPath": "metadata.labels['app']"}}},
        {"name": "HEAP", "valueFrom": {"resourceFieldRef": {"resource": "limits.memory", "divisor": "1Mi"}}},
        {"name": "LOGIN", "valueFrom": {"secretKeyRef": {"name": "db", "key": "login"}}},
        {"name": "REGION", "valueFrom": {"configMapKeyRef": {"name": "site", "key": "region", "optional": True}}},
    ]
    sources = [{"configMapRef": {"name": "site"}, "prefix": "SITE_"}, {"secretRef": {"name": "db"}}]
    setup = container("setup", command=["sh", "-c", "true"])
    proxy = container("proxy", restartPolicy="Always", readinessProbe={"exec": {"command": ["ready"]}})
    return {
        "serviceAccountName": "default",
        "imagePullSecrets": [{"name": "registry"}],
        "initContainers": [setup, proxy],
        "containers": [container("app", env=env, envFrom=sources), container("log", args=["--follow"])],
    }


def mounting() -> Json:
    mounts = [
        {"name": "config", "mountPath": "/etc/app.yaml", "subPath": "app.yaml", "readOnly": True},
        {"name": "tls", "mountPath": "/tls"},
        {"name": "logs", "mountPath": "/var/log", "mountPropagation": "HostToContainer"},
    ]
    volumes = [
        {"name": "config", "configMap": {"name": "site", "items": [{"key": "app", "path": "app.yaml", "mode": 256}]}},
        {"name": "tls", "secret": {"secretName": "tls", "defaultMode": 288}},
        {"name": "logs", "hostPath": {"path": "/var/log", "type": "Directory"}},
        {"name": "cache", "emptyDir": {"medium": "Memory", "sizeLimit": "64Mi"}},
        {"name": "disk", "persistentVolumeClaim": {"claimName": "disk"}},
        {"name": "share", "nfs": {"server": "nfs.example.com", "path": "/export"}},
    ]
    devices = [{"name": "disk", "devicePath": "/dev/xvda"}]
    return {"containers": [container("app", volumeMounts=mounts, volumeDevices=devices)], "volumes": volumes}


def projecting() -> Json:
    limit = {"path": "cpu", "resourceFieldRef": {"containerName": "app", "resource": "limits.cpu", "divisor": "1m"}}
    sources = [
        {"serviceAccountToken": {"path": "token", "audience": "vault", "expirationSeconds": 3600}},
        {"configMap": {"name": "ca", "items": [{"key": "ca.crt", "path": "ca.crt"}]}},
        {"secret": {"name": "db", "items": [{"key": "login", "path": "db/login"}]}},
    ]
    volumes = [
        {"name": "identity", "projected": {"sources": sources}},
        {
            "name": "info",
            "downwardAPI": {"items": [{"path": "l", "fieldRef": {"fieldPath": "metadata.labels"}}, limit]},
        },
        {"name": "vault", "csi": {"driver": "secrets-store.csi.k8s.io", "volumeAttributes": {"class": "vault"}}},
        {"name": "scratch", "ephemeral": {"volumeClaimTemplate": {"metadata": {"labels": LABELS}, "spec": CLAIM}}},
    ]
    mounts = [{"name": "identity", "mountPath": "/identity"}]
    return {"containers": [container("app", volumeMounts=mounts)], "volumes": volumes}


def placed() -> Json:
    term = {"labelSelector": SELECTOR, "topologyKey": "kubernetes.io/hostname"}
    spread = {"maxSkew": 1, "topologyKey": "zone", "whenUnsatisfiable": "DoNotSchedule", "labelSelector": EXPRESSIONS}
    return {
        "containers": [container("app", resources={"limits": {"nvidia.com/gpu": 1}})],
        "nodeSelector": {"kubernetes.io/os": "linux"},
        "affinity": {
            "nodeAffinity": {
                REQUIRED: {"nodeSelectorTerms": [NODES]},
                PREFERRED: [{"weight": 10, "preference": NODES}],
            },
            "podAffinity": {REQUIRED: [term | {"namespaces": ["shop"]}]},
            "podAntiAffinity": {PREFERRED: [{"weight": 100, "podAffinityTerm": term}]},
        },
        "tolerations": [
            {"key": "dedicated", "operator": "Equal", "value": "shop", "effect": "NoSchedule"},
            {"key": "example.com/flaky", "operator": "Exists", "effect": "NoExecute", "tolerationSeconds": 60},
        ],
        "topologySpreadConstraints": [spread | {"matchLabelKeys": ["pod-template-hash"]}],
    }


def hardened() -> Json:
    context = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}, "runAsUser": 1000}
    context |= {"appArmorProfile": {"type": "Localhost", "localhostProfile": "shop"}}
    return {
        "containers": [container("app", securityContext=context)],
        "securityContext": {
            "runAsNonRoot": True,
            "fsGroup": 2000,
            "fsGroupChangePolicy": "OnRootMismatch",
            "supplementalGroups": [3000],
            "seccompProfile": {"type": "RuntimeDefault"},
            "sysctls": [{"name": "net.core.somaxconn", "value": "1024"}],
        },
    }


def on_host() -> Json:
    ports = [{"containerPort": 9100, "hostPort": 9100}]
    return {
        "containers": [container("agent", ports=ports, securityContext={"privileged": True})],
        "hostNetwork": True,
        "hostPID": True,
        "hostname": "agent",
        "subdomain": "nodes",
        "hostAliases": [{"ip": "192.0.2.7", "hostnames": ["db.example.com"]}],
        "dnsPolicy": "None",
        "dnsConfig": {"nameservers": ["192.0.2.53"], "searches": ["example.com"], "options": [{"name": "edns0"}]},
    }


def plain() -> Json:
    return {"containers": [container("app")]}


POD_SPECS = [served(), configured(), mounting(), projecting(), placed(), hardened(), on_host()]
