apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: a team's namespace is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: true}
    - name: a destination without a namespace is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging}
      expect: {allowed: true}
    - name: a protected namespace is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: '$namespaces.first'}
      expect: {allowed: false, message: is protected}
    - name: an exempt project may deploy there
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: '$projects.first'
          destination: {name: staging, namespace: '$namespaces.first'}
      expect: {allowed: true}
    - name: an old violator is refused when it is edited
      operation: UPDATE
      oldObject: *violator
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: '$namespaces.first'}
          revisionHistoryLimit: 5
      expect: {allowed: false, message: is protected}
    - name: an old violator still gets its status written
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        status: {health: {status: Healthy}}
      expect: {allowed: true}
