{{- if .Values.alerts.enabled }}
{{- $pushes := .Values.pushgateway }}
{{- range .Values.extraEnv }}
  {{- $pushes = or $pushes (eq .name "OLM_REPAIR_PUSHGATEWAY") }}
{{- end }}
{{- if not $pushes }}
  {{- fail "alerts.enabled needs pushgateway: without metrics, the only alert would be that nothing has run" }}
{{- end }}
{{- /* A release alerts only on its own runs, so that several releases do not page for one fault. */}}
{{- $rules := .Files.Get "files/alerts.yaml" | replace "instance!=\"\"" (printf "instance=%q" .Release.Namespace) | fromYaml -}}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: {{ include "olm-repair.name" . | quote }}
  namespace: {{ .Values.alerts.namespace | default .Release.Namespace | quote }}
  labels: {{- merge (dict) .Values.alerts.labels (include "olm-repair.labels" . | fromYaml) | toYaml | nindent 4 }}
spec: {{- toYaml $rules.spec | nindent 2 }}
{{- end }}
