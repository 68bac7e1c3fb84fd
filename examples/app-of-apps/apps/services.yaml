apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: services
spec:
  goTemplate: true
  generators:
    - git:
        repoURL: https://git.example.com/acme/gitops.git
        revision: HEAD
        directories:
          - path: services/*
  template:
    metadata:
      name: "{{.path.basename}}"
    spec:
      project: default
      source:
        repoURL: https://git.example.com/acme/gitops.git
        targetRevision: HEAD
        path: "{{.path.path}}"
      destination:
        name: in-cluster
        namespace: shop
      syncPolicy:
        automated:
          prune: true
        syncOptions:
          - CreateNamespace=true
