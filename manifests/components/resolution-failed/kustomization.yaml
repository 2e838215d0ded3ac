# Opt-in: makes OLM resolve again, where an upgrade has left a ResolutionFailed that is out of date.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=resolution-failed
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [operators.coreos.com], resources: [subscriptions], verbs: [get]}
      - op: add
        path: /rules/-
        value: {apiGroups: [operators.coreos.com], resources: [subscriptions/status], verbs: [patch]}
