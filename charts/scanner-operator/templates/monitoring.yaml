{{- with .Values.monitoring }}
{{- if .podMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: {{ $.Release.Name }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "scanner-operator.labelsWith" (list $ .podMonitor.labels) | nindent 4 }}
spec:
  selector:
    matchLabels:
      {{- include "scanner-operator.selector" $ | nindent 6 }}
  podMetricsEndpoints:
    - port: metrics
{{- end }}
{{- if .rules.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ $.Release.Name }}
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "scanner-operator.labelsWith" (list $ .rules.labels) | nindent 4 }}
spec:
  {{- $.Files.Get "files/alerts.yaml" | nindent 2 }}
{{- end }}
{{- if .dashboard.enabled }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $.Release.Name }}-dashboard
  namespace: {{ $.Release.Namespace }}
  labels:
    {{- include "scanner-operator.labelsWith" (list $ .dashboard.labels) | nindent 4 }}
data:
  scanner.json: |
    {{- $.Files.Get "files/dashboard.json" | nindent 4 }}
{{- end }}
{{- end }}
