# Deletes dead leaders' locks and releases abandoned elections.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=lock-owner-gone,lock-abandoned
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [configmaps], verbs: [delete, patch]}
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [endpoints], verbs: [patch]}
      - op: add
        path: /rules/-
        value: {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [patch]}
