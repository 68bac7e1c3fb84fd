# Stands for the output of `helm template` for the chart metrics-operator, cut down to what the project checks read.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scrapetargets.metrics.example.com
spec:
  group: metrics.example.com
  scope: Namespaced
  names: {kind: ScrapeTarget, plural: scrapetargets}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: alertrules.metrics.example.com
spec:
  group: metrics.example.com
  scope: Namespaced
  names: {kind: AlertRule, plural: alertrules}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: metrics-operator
rules:
  - apiGroups: [""]
    resources: [pods, services]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: metrics-operator
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: metrics-operator}
subjects:
  - {kind: ServiceAccount, name: metrics-operator, namespace: monitoring}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: metrics-operator
---
apiVersion: v1
kind: Service
metadata:
  name: metrics-dns
  namespace: kube-system
