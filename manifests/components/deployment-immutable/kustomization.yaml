# Opt-in: deletes a Deployment whose selector an upgrade changes. The operator restarts.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=deployment-immutable
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [apps], resources: [deployments], verbs: [delete, get]}
      - op: add
        path: /rules/-
        value: {apiGroups: [apps], resources: [deployments/scale], verbs: [patch]}
      - op: add
        path: /rules/-
        value: {apiGroups: [apps], resources: [replicasets], verbs: [delete, list]}
