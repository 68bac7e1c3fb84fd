apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: an allowed repository is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: '$repositories.first', path: web}
      expect: {allowed: true}
    - name: a repository below it is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: '$repositories.first/web.git', path: web}
      expect: {allowed: true}
    - name: another repository is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: 'https://elsewhere.invalid/web.git', path: web}
      expect: {allowed: false, message: not allowed}
    - name: a name that only starts the same is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: '$repositories.first-fork/web.git', path: web}
      expect: {allowed: false, message: not allowed}
    - name: a path that climbs out is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: '$repositories.first/../other/web.git', path: web}
      expect: {allowed: false, message: not allowed}
    - name: each of several sources is checked
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          sources:
            - {repoURL: '$repositories.first', path: web}
            - {repoURL: 'https://elsewhere.invalid/web.git', path: web}
      expect: {allowed: false, message: not allowed}
    - name: the hydrator's source is checked
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          sourceHydrator:
            drySource: {repoURL: 'https://elsewhere.invalid/web.git', targetRevision: main, path: web}
            syncSource: {targetBranch: staging, path: web}
      expect: {allowed: false, message: not allowed}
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
          source: {repoURL: 'https://elsewhere.invalid/web.git', path: web}
          revisionHistoryLimit: 5
      expect: {allowed: false, message: not allowed}
    - name: an old violator still gets its status written
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        status: {health: {status: Healthy}}
      expect: {allowed: true}
