# Optional, applied once by a cluster admin. It lets namespace admins install the tenant flavour.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - clusterrole.yaml
