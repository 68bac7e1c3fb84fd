# Every field of a PolicyTest, with the policies that its cases need.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: projects
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [CREATE, UPDATE, DELETE]
        resources: [applications]
  validations:
    - expression: object == null || object.spec.project != 'default'
      message: pick a project
    - expression: object == null || oldObject == null || object.spec.project == oldObject.spec.project
      message: the project cannot change
    - expression: object != null || 'admins' in request.userInfo.groups
      message: only admins delete
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: projects
spec:
  policyName: projects
  validationActions: [Deny]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: sandbox, operator: DoesNotExist}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: projects-in-sandboxes
spec:
  policyName: projects
  validationActions: [Warn]
  matchResources:
    namespaceSelector:
      matchExpressions: [{key: sandbox, operator: Exists}]
---
apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: projects
spec:
  policies: [projects]
  cases:
    - name: the default project is refused
      object: &in-default
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec: {project: default, destination: {name: in-cluster}}
      expect: {allowed: false, policy: projects, message: pick a project}
    - name: a sandbox only warns
      object: *in-default
      namespaceLabels: {sandbox: "true"}
      expect: {allowed: true, warnings: [pick a project]}
    - name: the project stays
      operation: UPDATE
      objectFile: policy-test-v1-object.yaml
      oldObject: *in-default
      expect: {allowed: false, message: cannot change}
    - name: an admin deletes
      operation: DELETE
      oldObjectFile: policy-test-v1-object.yaml
      userInfo: {username: root, uid: "1", groups: [admins], extra: {scopes: [all]}}
      expect: {allowed: true, warnings: []}
