apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: scrapetargets.metrics.example.com
spec:
  group: metrics.example.com
  scope: Namespaced
  names: {kind: ScrapeTarget, plural: scrapetargets}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: alertrules.metrics.example.com
spec:
  group: metrics.example.com
  scope: Namespaced
  names: {kind: AlertRule, plural: alertrules}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
