# Opt-in: deletes leader-for-life locks that have no owner.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=lock-ownerless
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [configmaps], verbs: [delete]}
