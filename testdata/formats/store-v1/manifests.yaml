# Applied to an empty store, these gave sample.instance.json.
apiVersion: argocd.akuity.io/v1alpha1
kind: ArgoCD
metadata: {name: sample}
spec:
  version: v3.5.1
  instanceSpec:
    appsetPlugins: [{name: inventory, token: sample-token, baseUrl: "https://inventory.example.com"}]
---
apiVersion: v1
kind: Secret
metadata:
  name: repo-sample
  labels: {argocd.argoproj.io/secret-type: repository}
stringData: {url: "https://git.example.com/a.git", password: sample-password}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: web}
spec:
  project: default
  source: {repoURL: "https://ci:sample-url-secret@git.example.com/a.git", path: deploy}
  destination: {name: in-cluster, namespace: web}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: short-names}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [argoproj.io], apiVersions: [v1alpha1], operations: [CREATE], resources: [applications]}
  validations:
    - expression: size(object.metadata.name) < 40
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: short-names}
spec: {policyName: short-names, validationActions: [Deny]}
