apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: a team's project is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: true}
    - name: the default project is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: default
          destination: {name: staging, namespace: example-web}
      expect: {allowed: false, message: other than default}
    - name: an empty project is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: ""
          destination: {name: staging, namespace: example-web}
      expect: {allowed: false, message: other than default}
    - name: an old violator is refused when it is edited
      operation: UPDATE
      oldObject: *violator
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: default
          destination: {name: staging, namespace: example-web}
          revisionHistoryLimit: 5
      expect: {allowed: false, message: other than default}
    - name: an old violator still gets its status written
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        status: {health: {status: Healthy}}
      expect: {allowed: true}
