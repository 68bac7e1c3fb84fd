apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: metrics
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: platform
  sources:
    - repoURL: https://git.example.com/observability/charts.git
      path: metrics-operator
      targetRevision: main
      helm:
        valueFiles:
          - $config/values/metrics.yaml
    - repoURL: https://git.example.com/acme/platform.git
      targetRevision: main
      ref: config
  destination:
    server: https://kubernetes.default.svc
    namespace: monitoring
  syncPolicy:
    automated:
      selfHeal: true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: logs
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "1"
spec:
  project: platform
  sources:
    - repoURL: https://git.example.com/observability/charts.git
      path: log-collector
      targetRevision: main
      helm:
        valueFiles:
          - $config/values/logs.yaml
    - repoURL: https://git.example.com/acme/platform.git
      targetRevision: main
      ref: config
  destination:
    server: https://kubernetes.default.svc
    namespace: monitoring
  syncPolicy:
    automated:
      selfHeal: true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: alerts
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  project: platform
  source:
    repoURL: https://git.example.com/acme/platform.git
    targetRevision: main
    path: apps/alerts
  destination:
    server: https://kubernetes.default.svc
    namespace: monitoring
  syncPolicy:
    automated:
      selfHeal: true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: storefront
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "2"
spec:
  project: platform
  source:
    repoURL: https://git.example.com/acme/platform.git
    targetRevision: main
    path: apps/storefront
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-web
  syncPolicy:
    automated:
      selfHeal: true
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata:
  name: gateway
  namespace: argocd
  annotations:
    argocd.argoproj.io/sync-wave: "3"
spec:
  project: platform
  source:
    repoURL: https://git.example.com/acme/platform.git
    targetRevision: main
    path: apps/gateway
  destination:
    server: https://kubernetes.default.svc
    namespace: shop-edge
  syncPolicy:
    automated:
      selfHeal: true
