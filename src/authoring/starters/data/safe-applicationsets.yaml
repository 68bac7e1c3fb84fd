# One mistake in an ApplicationSet affects every Application that it generates.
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
        operations: [CREATE, UPDATE]
        resources: [applicationsets]
  matchConditions:
    # Status writes and finalizer removals are updates too, and must be admitted.
    - name: new-or-edited
      expression: oldObject == null || object.spec != oldObject.spec
  validations:
    # Otherwise, a generator that returns fewer items deletes workloads. So does a finalizer in the template.
    - expression: >-
        object.spec.?syncPolicy.?preserveResourcesOnDeletion.orValue(false) == true
        && !object.spec.template.metadata.?finalizers.orValue([]).exists(finalizer,
        finalizer.startsWith('resources-finalizer.argocd.argoproj.io'))
      message: set spec.syncPolicy.preserveResourcesOnDeletion to true, and leave the resources finalizer out of the template
    # Otherwise, whoever can write to a generator's source chooses the project.
    - expression: "!object.spec.template.spec.project.contains('{{')"
      message: name the project in the template, without a parameter
    # Otherwise, a misspelt parameter is rendered as `<no value>`.
    - expression: >-
        object.spec.?goTemplate.orValue(false) == false
        || 'missingkey=error' in object.spec.?goTemplateOptions.orValue([])
      message: add missingkey=error to spec.goTemplateOptions
