apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: automated sync with self-heal is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          syncPolicy: {automated: {selfHeal: true}}
      expect: {allowed: true}
    - name: manual sync is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
      expect: {allowed: false, message: turn on automated sync}
    - name: automated sync that is switched off is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          syncPolicy: {automated: {enabled: false, selfHeal: true}}
      expect: {allowed: false, message: turn on automated sync}
    - name: automated sync without self-heal is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          syncPolicy: {automated: {prune: true}}
      expect: {allowed: false, message: selfHeal}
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
      expect: {allowed: false, message: turn on automated sync}
    - name: an old violator still gets its status written
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        status: {health: {status: Healthy}}
      expect: {allowed: true}
