apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: other edits are admitted
      operation: UPDATE
      oldObject: &stored
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          revisionHistoryLimit: 5
      expect: {allowed: true}
    - name: another cluster is refused
      operation: UPDATE
      oldObject: *stored
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: production, namespace: example-web}
      expect: {allowed: false, message: cannot change}
    - name: another namespace is refused
      operation: UPDATE
      oldObject: *stored
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-shop}
      expect: {allowed: false, message: cannot change}
    - name: a move on purpose is admitted
      operation: UPDATE
      oldObject: *stored
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web, annotations: {'$annotation.first': 'true'}}
        spec:
          project: example-team
          destination: {name: production, namespace: example-web}
      expect: {allowed: true}
    - name: the status is still written
      operation: UPDATE
      oldObject: *stored
      object:
        <<: *stored
        status: {health: {status: Healthy}}
      expect: {allowed: true}
