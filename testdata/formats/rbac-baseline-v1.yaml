# Effective permissions, checked by `argoplan rbac list --expect`.
rbacBaseline: 1
user: system:serviceaccount:shop:deployer
groups:
- system:authenticated
- system:serviceaccounts
- system:serviceaccounts:shop
permissions:
- url: /metrics
  verbs:
  - get
- namespace: shop
  apiGroup: ""
  resource: configmaps
  name: flags
  verbs:
  - get
- namespace: shop
  apiGroup: apps
  resource: deployments/scale
  verbs:
  - get
  - patch
