{{- $rights := .Files.Get "files/rights.yaml" | fromYaml }}
{{- $name := include "olm-repair.name" . }}
{{- $codes := include "olm-repair.codes" . | splitList "," | compact }}
{{- $mode := ternary "tenant" "cluster" .Values.tenant }}
{{- $rules := get $rights.look $mode }}
{{- if $codes }}
  {{- $rules = concat $rules $rights.events }}
{{- end }}
{{- /* `helm upgrade --reuse-values` leaves out the chart's defaults. */}}
{{- $preflight := .Values.preflight | default dict }}
{{- with $preflight.apiGroups }}
  {{- if $.Values.tenant }}
    {{- fail "preflight.apiGroups is of no use to a tenant: preflight has to list objects in all namespaces" }}
  {{- end }}
  {{- $rules = append $rules (dict "apiGroups" . "resources" (list "*") "verbs" (list "list")) }}
{{- end }}
{{- range $codes }}
  {{- $rules = concat $rules (get (get $rights.repairs .) $mode) }}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $name | quote }}
  namespace: {{ .Release.Namespace | quote }}
  labels: {{- include "olm-repair.labels" . | nindent 4 }}
{{- if .Values.tenant }}
{{- include "olm-repair.grant" (dict "root" . "kind" "Role" "name" $name "namespace" .Release.Namespace "rules" $rules) }}
{{- else }}
{{- include "olm-repair.grant" (dict "root" . "kind" "ClusterRole" "name" (include "olm-repair.sharedName" .) "rules" $rules) }}
{{- end }}
{{- if $codes }}
{{- include "olm-repair.grant" (dict "root" . "kind" "Role" "name" (printf "%s-lease" $name) "namespace" .Release.Namespace "rules" $rights.lease) }}
{{- end }}
{{- if and (has "approve-up-to" $codes) (dig "aggregateViewRoles" true $preflight) }}
{{- include "olm-repair.grant" (dict "root" . "kind" "ClusterRole" "name" (printf "%s-operator-view" (include "olm-repair.sharedName" .)) "aggregates" $rights.operatorView) }}
{{- end }}
{{- /* Rights on Secrets hold in the namespace of OLM v1's controller alone. */}}
{{- range $code := $codes }}
{{- with (get $rights.repairs $code).olmV1Namespace }}
{{- include "olm-repair.grant" (dict "root" $ "kind" "Role" "name" (printf "%s-%s" (include "olm-repair.sharedName" $) $code) "namespace" $.Values.olmV1Namespace "rules" .) }}
{{- end }}
{{- end }}
