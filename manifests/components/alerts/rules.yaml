apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: olm-repair
spec:
  groups:
    # Every selector has a matcher on the instance, which the Helm chart narrows to its own namespace.
    # Each is there twice. Without honor_labels, as under OpenShift's user-workload monitoring, `instance` and `namespace`
    # are those of the Pushgateway, and the pushed ones are in `exported_instance` and `exported_namespace`.
    - name: olm-repair
      rules:
        - alert: OlmRepairHasNotRun
          # The last complete run is old, or an instance has never had one, or nothing was ever pushed.
          expr: |
            max by (instance, scope, context) (
              time() - olm_repair_last_complete_run_timestamp_seconds{instance!="", exported_instance=""} > 1800
              or olm_repair_errors{instance!="", exported_instance=""}
              unless on (instance, scope, context) olm_repair_last_complete_run_timestamp_seconds
            )
            or max by (exported_instance, scope, context) (
              time() - olm_repair_last_complete_run_timestamp_seconds{exported_instance!=""} > 1800
              or olm_repair_errors{exported_instance!=""}
              unless on (exported_instance, scope, context) olm_repair_last_complete_run_timestamp_seconds
            )
            or absent(olm_repair_errors{instance!=""}) unless on () olm_repair_errors{exported_instance!=""}
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: "olm-repair{{ with or $labels.exported_instance $labels.instance }} in {{ . }}{{ end }} has not completed a run lately."
            description: Read the log of its last Job, and check that it reaches the Pushgateway.
            runbook: olm-repair explain
        - alert: OlmRepairKeepsFailing
          expr: |
            max by (instance, scope, context, namespace, exported_namespace, code, kind, name, operator) (
              olm_repair_open_finding{instance!="", exported_instance="", outcome="failed"}
            ) > 0
            or max by (exported_instance, scope, context, exported_namespace, code, kind, name, operator) (
              olm_repair_open_finding{exported_instance!="", outcome="failed"}
            ) > 0
          for: 25m
          labels:
            severity: warning
          annotations:
            summary: >-
              The repair of {{ $labels.code }} keeps being refused or undone
              {{- with $labels.operator }} for {{ . }}{{ end }}
              {{- with or $labels.exported_namespace $labels.namespace }} in {{ . }}{{ end }}.
            description: >-
              {{ if $labels.name }}It is on {{ $labels.kind }} {{ $labels.name }}.
              {{- else }}There are {{ $value }} more than the metrics name.{{ end }}
              For the details, run: olm-repair --dry-run=server
              {{- with or $labels.exported_namespace $labels.namespace }} -n {{ . }}{{ end }}
            runbook: olm-repair explain {{ $labels.code }}
        - alert: OlmRepairNotRepaired
          # It has a repair, which a dry run, a limit or a hold keeps back.
          expr: |
            max by (instance, scope, context, namespace, exported_namespace, code, kind, name, operator) (
              olm_repair_open_finding{instance!="", exported_instance="", outcome=~"planned|skipped"}
            ) > 0
            or max by (exported_instance, scope, context, exported_namespace, code, kind, name, operator) (
              olm_repair_open_finding{exported_instance!="", outcome=~"planned|skipped"}
            ) > 0
          for: 25m
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ $labels.code }} could be repaired, and was not
              {{- with $labels.operator }}, for {{ . }}{{ end }}
              {{- with or $labels.exported_namespace $labels.namespace }} in {{ . }}{{ end }}.
            description: >-
              {{ if $labels.name }}It is on {{ $labels.kind }} {{ $labels.name }}.
              {{- else }}There are {{ $value }} more than the metrics name.{{ end }}
              For the details, run: olm-repair --dry-run
              {{- with or $labels.exported_namespace $labels.namespace }} -n {{ . }}{{ end }}
            runbook: olm-repair explain {{ $labels.code }}
        - alert: OlmRepairNeedsAPerson
          expr: |
            max by (instance, scope, context, namespace, exported_namespace, code, kind, name, operator) (
              olm_repair_open_finding{instance!="", exported_instance="", outcome="reported"}
            ) > 0
            or max by (exported_instance, scope, context, exported_namespace, code, kind, name, operator) (
              olm_repair_open_finding{exported_instance!="", outcome="reported"}
            ) > 0
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: >-
              {{ $labels.code }} needs a person
              {{- with $labels.operator }} for {{ . }}{{ end }}
              {{- with or $labels.exported_namespace $labels.namespace }} in {{ . }}{{ end }}.
            description: >-
              {{ if $labels.name }}It is on {{ $labels.kind }} {{ $labels.name }}.
              {{- else }}There are {{ $value }} more than the metrics name.{{ end }}
              For the details, run: olm-repair --dry-run
              {{- with or $labels.exported_namespace $labels.namespace }} -n {{ . }}{{ end }}
            runbook: olm-repair explain {{ $labels.code }}
        - alert: OlmRepairPlanWouldFail
          expr: |
            max by (instance, scope, context, namespace, exported_namespace, code, name, csv) (
              olm_repair_failing_plan{instance!="", exported_instance=""}
            ) > 0
            or max by (exported_instance, scope, context, exported_namespace, code, name, csv) (
              olm_repair_failing_plan{exported_instance!=""}
            ) > 0
          for: 25m
          labels:
            severity: warning
          annotations:
            summary: >-
              A waiting InstallPlan would fail on {{ $labels.code }}
              {{- with $labels.csv }}, for {{ . }}{{ end }}
              {{- with or $labels.exported_namespace $labels.namespace }} in {{ . }}{{ end }}.
            description: >-
              {{ if $labels.name }}Do not approve {{ $labels.name }} yet.
              {{- else }}There are {{ $value }} more than the metrics name.{{ end }}
              For the details, run: olm-repair preflight
              {{- with or $labels.exported_namespace $labels.namespace }} -n {{ . }}{{ end }}
            runbook: olm-repair explain installplan-failed
