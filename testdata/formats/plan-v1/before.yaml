apiVersion: v1
kind: Secret
metadata:
  name: repo
  labels: {argocd.argoproj.io/secret-type: repository}
stringData: {url: https://git.example.com/a.git, password: first}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: old}
spec:
  project: default
  source: {repoURL: https://git.example.com/a.git, path: old}
  destination: {name: in-cluster, namespace: old}
