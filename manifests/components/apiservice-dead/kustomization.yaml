# Opt-in: deletes APIServices that nothing serves. Not for a tenant.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=apiservice-dead
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [apiregistration.k8s.io], resources: [apiservices], verbs: [delete, get]}
