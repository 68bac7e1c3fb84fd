# Argo CD does not move workloads: a new destination starts a second copy, and orphans or prunes the first.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: $name
spec:
  failurePolicy: Fail
  matchConstraints:
    resourceRules:
      - apiGroups: [argoproj.io]
        apiVersions: [v1alpha1]
        operations: [UPDATE]
        resources: [applications]
  validations:
    - expression: >-
        object.spec.destination == oldObject.spec.destination
        || object.metadata.?annotations[?'$annotation.first'].orValue('') == 'true'
      message: 'the destination cannot change; to move on purpose, add the annotation $annotation.first: "true"'
