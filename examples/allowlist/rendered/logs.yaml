# Stands for the output of `helm template` for the chart log-collector, cut down to what the project checks read.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: log-collector
