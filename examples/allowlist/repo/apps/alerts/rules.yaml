apiVersion: metrics.example.com/v1
kind: AlertRule
metadata:
  name: checkout-errors
spec:
  expression: rate(checkout_errors_total[5m]) > 1
