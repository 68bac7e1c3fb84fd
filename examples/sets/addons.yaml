apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata:
  name: addons
spec:
  goTemplate: true
  goTemplateOptions: [missingkey=error]
  generators:
    - matrix:
        generators:
          - clusters:
              selector:
                matchLabels: {env: prod}
          - list:
              elements:
                - {addon: dns, version: 1.4.0}
                - {addon: ingress, version: 2.0.1}
  template:
    metadata:
      name: "{{ .addon }}-{{ .nameNormalized }}"
    spec:
      project: default
      source:
        repoURL: https://charts.example.com/addons
        chart: "{{ .addon }}"
        targetRevision: "{{ .version }}"
      destination:
        name: "{{ .name }}"
        namespace: "{{ .addon }}-system"
