apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: old
spec:
  destination:
    name: in-cluster
  project: default
  source:
    path: deploy
    repoURL: https://git.example.com/a.git
