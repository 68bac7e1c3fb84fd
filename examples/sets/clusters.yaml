apiVersion: argocd.akuity.io/v1alpha1
kind: Cluster
metadata:
  name: eu
  labels: {env: prod}
spec:
  data: {size: small}
---
apiVersion: argocd.akuity.io/v1alpha1
kind: Cluster
metadata:
  name: us
  labels: {env: prod}
spec:
  data: {size: small}
