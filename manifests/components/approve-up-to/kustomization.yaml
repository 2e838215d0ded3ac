# Opt-in: approves upgrades up to the version in a Subscription's annotation olm-repair/approve-up-to.
# Whoever may edit a Subscription can then start its upgrade. It is not for the tenant flavour, since preflight
# has to read CRDs and their objects in the whole cluster.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
resources:
  - rbac.yaml
patches:
  - target: {kind: CronJob, name: olm-repair}
    patch: |-
      - op: add
        path: /spec/jobTemplate/spec/template/spec/containers/0/args/-
        value: --repair=approve-up-to
  - target: {kind: ClusterRole, name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [operators.coreos.com], resources: [installplans], verbs: [get, patch]}
      - op: add
        path: /rules/-
        value: {apiGroups: [operators.coreos.com], resources: [subscriptions], verbs: [get]}
      - op: add
        path: /rules/-
        value: {apiGroups: [operators.coreos.com], resources: [subscriptions/status], verbs: [patch]}
      - op: add
        path: /rules/-
        value: {apiGroups: [config.openshift.io], resources: [clusterversions], verbs: [get]}
  # Only the tenant flavour has this Role. The patch fails there, so that no tenant gets the cluster-wide binding.
  - target: {kind: Role, name: olm-repair}
    patch: |-
      - op: remove
        path: /approve-up-to is not for a tenant, since its preflight reads the whole cluster
