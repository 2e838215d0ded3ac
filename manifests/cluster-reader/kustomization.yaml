# The rights to read a whole cluster. Install observe or cluster, which build on this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../base
  - rbac.yaml
