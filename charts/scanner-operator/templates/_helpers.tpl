{{- define "scanner-operator.selector" -}}
app.kubernetes.io/name: {{ .Chart.Name }}
app.kubernetes.io/instance: {{ .Release.Name }}
{{- end }}

{{- define "scanner-operator.labels" -}}
{{ include "scanner-operator.selector" . }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- /* The chart's labels with further ones, which cannot replace them. Takes (list $ LABELS). */}}
{{- define "scanner-operator.labelsWith" -}}
{{ merge (include "scanner-operator.labels" (first .) | fromYaml) (last . | default dict) | toYaml }}
{{- end }}

{{- /* A role and its binding to the operator. Takes (list $ NAME NAMESPACE RULES); no namespace means the cluster. */}}
{{- define "scanner-operator.grant" }}
{{- $root := index . 0 }}{{ $name := index . 1 }}{{ $namespace := index . 2 }}
{{- $kind := ternary "ClusterRole" "Role" (empty $namespace) }}
{{- $metadata := dict "name" $name "labels" (include "scanner-operator.labels" $root | fromYaml) }}
{{- with $namespace }}{{ $_ := set $metadata "namespace" . }}{{ end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  {{- toYaml $metadata | nindent 2 }}
rules:
  {{- index . 3 | toYaml | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  {{- toYaml $metadata | nindent 2 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ $kind }}
  name: {{ $name }}
subjects:
  - kind: ServiceAccount
    name: {{ $root.Release.Name }}
    namespace: {{ $root.Release.Namespace }}
{{- end }}
