apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
  labels:
    {{- include "scanner-operator.labels" . | nindent 4 }}

{{- $rules := (.Files.Get "files/role.yaml" | fromYaml).rules }}
{{- /* A Role can grant a get of its own namespace, and no list or watch of it, nor of classes. */}}
{{- $confined := list (dict "apiGroups" (list "") "resources" (list "namespaces") "verbs" (list "get")) }}
{{- range $rule := $rules }}
{{- with without $rule.resources "namespaces" "scannerclasses" }}
{{- $confined = append $confined (set (deepCopy $rule) "resources" .) }}
{{- end }}
{{- end }}
{{- range .Values.watchNamespaces }}
{{- include "scanner-operator.grant" (list $ $.Release.Name . $confined) }}
{{- else }}
{{- include "scanner-operator.grant" (list $ $.Release.Name "" $rules) }}
{{- end }}

{{- $election := (.Files.Get "files/election_role.yaml" | fromYaml).rules }}
{{- range $election }}
{{- if .resourceNames }}{{ $_ := set . "resourceNames" (list $.Release.Name) }}{{ end }}
{{- end }}
{{- include "scanner-operator.grant" (list $ (print .Release.Name "-election") .Release.Namespace $election) }}

{{- if .Values.rbac.aggregate }}
{{- range list "view" "edit" }}
{{- $role := $.Files.Get (printf "files/%s_role.yaml" .) | fromYaml }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $.Release.Name }}-{{ . }}
  labels:
    {{- include "scanner-operator.labelsWith" (list $ $role.metadata.labels) | nindent 4 }}
rules:
  {{- toYaml $role.rules | nindent 2 }}
{{- end }}
{{- end }}
