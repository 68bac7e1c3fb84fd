apiVersion: v1
kind: Secret
metadata:
  name: repo
  labels: {argocd.argoproj.io/secret-type: repository}
stringData: {url: https://git.example.com/a.git, password: second}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: new}
spec:
  project: default
  source: {repoURL: https://git.example.com/a.git, path: new}
  destination: {name: in-cluster, namespace: new}
