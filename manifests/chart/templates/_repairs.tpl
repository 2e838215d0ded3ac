{{/* The chosen codes, joined by commas. For a tenant, `default` is those that work inside one namespace. */}}
{{- define "olm-repair.codes" -}}
{{- $known := (.Files.Get "files/rights.yaml" | fromYaml).repairs -}}
{{- $codes := list -}}
{{- range $code, $repair := $known -}}
  {{- $allowed := or (not $.Values.tenant) (hasKey $repair "tenant") -}}
  {{- if and (has $code $.Values.repairs) (not $allowed) -}}
    {{- fail (printf "repairs: %s needs rights that a tenant may not have: %s" $code $repair.notForTenants) -}}
  {{- end -}}
  {{- if or (has $code $.Values.repairs) (and $allowed $repair.default (has "default" $.Values.repairs)) -}}
    {{- $codes = append $codes $code -}}
  {{- end -}}
{{- end -}}
{{- join "," $codes -}}
{{- end -}}

{{/* A Role or ClusterRole, and its binding to the account. It takes root, kind, name, namespace, and rules or aggregates. */}}
{{- define "olm-repair.grant" }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}
metadata:
  name: {{ .name | quote }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "olm-repair.labels" .root | nindent 4 }}
{{- if .aggregates }}
{{- /* Kubernetes fills in the rules. If the chart had that field too, Helm 4 could not upgrade the release. */}}
aggregationRule: {{- toYaml .aggregates | nindent 2 }}
{{- else }}
rules: {{- .rules | uniq | toYaml | nindent 2 }}
{{- end }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ .kind }}Binding
metadata:
  name: {{ .name | quote }}
  {{- with .namespace }}
  namespace: {{ . | quote }}
  {{- end }}
  labels: {{- include "olm-repair.labels" .root | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: {{ .kind }}
  name: {{ .name | quote }}
subjects:
  - kind: ServiceAccount
    name: {{ include "olm-repair.name" .root | quote }}
    namespace: {{ .root.Release.Namespace | quote }}
{{- end }}
