apiVersion: metrics.example.com/v1
kind: ScrapeTarget
metadata:
  name: storefront
spec:
  service: storefront
