apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: a careful ApplicationSet is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: web}
        spec:
          goTemplate: true
          goTemplateOptions: [missingkey=error]
          syncPolicy: {preserveResourcesOnDeletion: true}
          generators: [{clusters: {}}]
          template:
            metadata: {name: 'web-{{.name}}'}
            spec:
              project: example-team
              destination: {name: '{{.name}}', namespace: example-web}
      expect: {allowed: true}
    - name: one that deletes workloads is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: web}
        spec:
          goTemplate: true
          goTemplateOptions: [missingkey=error]
          generators: [{clusters: {}}]
          template:
            metadata: {name: 'web-{{.name}}'}
            spec:
              project: example-team
              destination: {name: '{{.name}}', namespace: example-web}
      expect: {allowed: false, message: preserveResourcesOnDeletion}
    - name: the resources finalizer in the template is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: web}
        spec:
          goTemplate: true
          goTemplateOptions: [missingkey=error]
          syncPolicy: {preserveResourcesOnDeletion: true}
          generators: [{clusters: {}}]
          template:
            metadata: {name: 'web-{{.name}}', finalizers: [resources-finalizer.argocd.argoproj.io]}
            spec:
              project: example-team
              destination: {name: '{{.name}}', namespace: example-web}
      expect: {allowed: false, message: finalizer}
    - name: a project from a parameter is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: web}
        spec:
          goTemplate: true
          goTemplateOptions: [missingkey=error]
          syncPolicy: {preserveResourcesOnDeletion: true}
          generators: [{clusters: {}}]
          template:
            metadata: {name: 'web-{{.name}}'}
            spec:
              project: '{{.name}}'
              destination: {name: '{{.name}}', namespace: example-web}
      expect: {allowed: false, message: without a parameter}
    - name: a template that hides missing keys is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: web}
        spec:
          goTemplate: true
          syncPolicy: {preserveResourcesOnDeletion: true}
          generators: [{clusters: {}}]
          template:
            metadata: {name: 'web-{{.name}}'}
            spec:
              project: example-team
              destination: {name: '{{.name}}', namespace: example-web}
      expect: {allowed: false, message: missingkey=error}
    - name: an old violator can still be labelled
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        metadata: {name: web, labels: {tier: front}}
      expect: {allowed: true}
