# Cluster-wide, with the default repairs.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../cluster
components:
  - ../components/subscriptions
  - ../components/apiservices
  - ../components/locks
