apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: an unmarked Application can be deleted
      operation: DELETE
      oldObject: &unmarked
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: true}
    - name: a marked Application cannot
      operation: DELETE
      oldObject: &marked
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web, labels: {'$label.first': 'true'}}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: false, message: protected from deletion}
    - name: nor can a marked ApplicationSet
      operation: DELETE
      oldObject:
        apiVersion: argoproj.io/v1alpha1
        kind: ApplicationSet
        metadata: {name: web, labels: {'$label.first': 'true'}}
        spec:
          goTemplate: true
          generators: [{clusters: {}}]
          template:
            metadata: {name: 'web-{{.name}}'}
            spec:
              project: example-team
              destination: {name: '{{.name}}', namespace: example-web}
      expect: {allowed: false, message: protected from deletion}
    - name: only the value true protects
      operation: DELETE
      oldObject:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web, labels: {'$label.first': 'false'}}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: true}
    - name: the label can be removed
      operation: UPDATE
      oldObject: *marked
      object: *unmarked
      expect: {allowed: true}
