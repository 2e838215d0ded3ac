# Cluster-wide, with no repair yet. Add the components that you want to grant.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../cluster-reader
  - ../own-lease
patches:
  - target: {kind: "Role|ClusterRole", name: olm-repair}
    patch: |-
      - op: add
        path: /rules/-
        value: {apiGroups: [""], resources: [events], verbs: [create, get]}
