apiVersion: batch/v1
kind: CronJob
metadata:
  name: olm-repair
  labels:
    app.kubernetes.io/name: olm-repair
spec:
  schedule: "*/10 * * * *"
  concurrencyPolicy: Forbid
  startingDeadlineSeconds: 300
  successfulJobsHistoryLimit: 3
  failedJobsHistoryLimit: 3
  jobTemplate:
    spec:
      # A retry would multiply --max-changes.
      backoffLimit: 0
      # --timeout, and time to pull the image.
      activeDeadlineSeconds: 420
      template:
        metadata:
          labels:
            app.kubernetes.io/name: olm-repair
        spec:
          serviceAccountName: olm-repair
          restartPolicy: Never
          enableServiceLinks: false
          terminationGracePeriodSeconds: 30
          # No runAsUser: the image's user is numeric, and OpenShift picks its own.
          securityContext:
            runAsNonRoot: true
            seccompProfile:
              type: RuntimeDefault
          containers:
            - name: olm-repair
              image: olm-repair:0.4.1
              args:
                - --timeout=4m
              env:
                - name: POD_NAMESPACE
                  valueFrom:
                    fieldRef:
                      fieldPath: metadata.namespace
                # A --repair flag wins over this. Each component adds one, together with its rights.
                - name: OLM_REPAIR_REPAIR
                  value: none
              resources:
                requests:
                  cpu: 100m
                  memory: 128Mi
                limits:
                  cpu: "1"
                  memory: 256Mi
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities:
                  drop: [ALL]
