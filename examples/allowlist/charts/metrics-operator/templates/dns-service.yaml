{{- if .Values.scrapeDNS }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-dns
  namespace: kube-system
spec:
  selector: {k8s-app: kube-dns}
  ports:
    - {name: metrics, port: 9153}
{{- end }}
