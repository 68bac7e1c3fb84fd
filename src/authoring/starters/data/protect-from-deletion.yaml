# Deleting an Application or an ApplicationSet can take its workloads with it.
# With this policy, deleting a labelled one takes two steps: remove the label, then delete.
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
        operations: [DELETE]
        resources: [applications, applicationsets]
  validations:
    # On DELETE there is only `oldObject`.
    - expression: oldObject.metadata.?labels[?'$label.first'].orValue('') != 'true'
      message: this is protected from deletion; first remove its label $label.first
