apiVersion: argoplan/v1
kind: PolicyTest
metadata:
  name: $name
spec:
  policies: [$name]
  cases:
    - name: a commit is admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: 'https://git.example.com/web.git', targetRevision: 8c3f1b2a9d4e5f60718293a4b5c6d7e8f9012345}
      expect: {allowed: true}
    - name: versions are admitted
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          sources:
            - {repoURL: 'https://git.example.com/web.git', targetRevision: v1.2.3}
            - {repoURL: 'https://git.example.com/web.git', targetRevision: 4.0.1-rc.1}
            - {repoURL: 'https://git.example.com/web.git', targetRevision: web/v2.0.0}
      expect: {allowed: true}
    - name: a branch is refused
      object: &violator
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: 'https://git.example.com/web.git', targetRevision: main}
      expect: {allowed: false, message: pin targetRevision}
    - name: no revision means HEAD, and is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          source: {repoURL: 'https://git.example.com/web.git'}
      expect: {allowed: false, message: pin targetRevision}
    - name: a range among several sources is refused
      object:
        apiVersion: argoproj.io/v1alpha1
        kind: Application
        metadata: {name: web}
        spec:
          project: example-team
          destination: {name: staging, namespace: example-web}
          sources:
            - {repoURL: 'https://git.example.com/web.git', targetRevision: v1.2.3}
            - {repoURL: 'https://git.example.com/web.git', targetRevision: 1.2.x}
      expect: {allowed: false, message: pin targetRevision}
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
          source: {repoURL: 'https://git.example.com/web.git', targetRevision: main}
          revisionHistoryLimit: 5
      expect: {allowed: false, message: pin targetRevision}
    - name: an old violator still gets its status written
      operation: UPDATE
      oldObject: *violator
      object:
        <<: *violator
        status: {health: {status: Healthy}}
      expect: {allowed: true}
