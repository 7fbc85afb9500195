{{- /* Helm upgrades templates and never its crds/ directory. Deleting a CRD would delete every instance. */}}
{{- if .Values.crds.install }}
{{- range $path, $_ := .Files.Glob "files/crds/*.yaml" }}
{{- $crd := $.Files.Get $path | fromYaml }}
{{- $_ := set $crd.metadata.annotations "helm.sh/resource-policy" "keep" }}
{{- $_ := set $crd.metadata.annotations "argocd.argoproj.io/sync-options" "Delete=false,Prune=false" }}
---
{{ toYaml $crd }}
{{- end }}
{{- end }}
