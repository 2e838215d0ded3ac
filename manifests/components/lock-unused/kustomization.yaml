# Opt-in: deletes released elections that have been idle for 30 days.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=lock-unused
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [configmaps, endpoints], verbs: [delete]}
      - op: add
        path: /rules/-
        value: {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [delete]}
