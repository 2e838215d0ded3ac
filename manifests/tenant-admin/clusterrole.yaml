apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: olm-repair-aggregate-to-admin
  labels:
    rbac.authorization.k8s.io/aggregate-to-admin: "true"
rules:
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions/status]
    verbs: [patch]
