apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: an Application with the labels is admitted
      object: &labelled
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web, labels: $labels.map}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: true}
    - name: one without labels is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: false, message: label is missing}
    - name: an empty value does not count
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web, labels: {'$labels.first': ''}}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: false, message: label is missing}
    - name: the labels cannot be removed later
      operation: UPDATE
      oldObject: *labelled
      object: *violator
      expect: {allowed: false, message: label is missing}
    - name: an old violator is refused when it is edited
      operation: UPDATE
      oldObject: *violator
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          revisionHistoryLimit: 5
      expect: {allowed: false, message: label is missing}
    - name: an old violator still gets its status written
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        status: {health: {status: Healthy}}
      expect: {allowed: true}
