apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: olm-repair-lease
rules:
  # RBAC cannot limit a create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [patch]
    resourceNames: [olm-repair]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: olm-repair-lease
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: olm-repair-lease
subjects:
  - kind: ServiceAccount
    name: olm-repair
