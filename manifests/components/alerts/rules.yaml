apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: olm-repair
spec:
  groups:
    - name: olm-repair
      rules:
        - alert: OlmRepairHasNotRun
          # The last complete run is old, or an instance has never had one, or nothing was ever pushed.
          expr: |
            max by (instance, scope) (time() - olm_repair_last_complete_run_timestamp_seconds) > 1800
            or max by (instance, scope) (olm_repair_errors unless on (instance, scope) olm_repair_last_complete_run_timestamp_seconds)
            or absent(olm_repair_errors)
          for: 30m
          labels:
            severity: warning
          annotations:
            summary: olm-repair has not completed a run lately. Read the log of its last Job.
        - alert: OlmRepairKeepsFailing
          expr: max by (instance, scope, code) (olm_repair_findings{outcome="failed"}) > 0
          for: 25m
          labels:
            severity: warning
          annotations:
            summary: "The repair of {{ $labels.code }} keeps being refused or undone."
        - alert: OlmRepairNeedsAPerson
          expr: max by (instance, scope) (olm_repair_needs_a_person) > 0
          for: 1h
          labels:
            severity: warning
          annotations:
            summary: olm-repair found something that it will not repair. The log of its last Job says what to do.
