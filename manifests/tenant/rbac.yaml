apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: olm-repair
rules:
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources, clusterserviceversions, installplans, operatorgroups, subscriptions]
    verbs: [list]
  - apiGroups: [""]
    resources: [configmaps, endpoints, pods]
    verbs: [get, list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [""]
    resources: [events]
    verbs: [list]
  - apiGroups: [""]
    resources: [serviceaccounts, services]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings, roles]
    verbs: [get]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]
  # In a Role, this covers just the namespace that the Role is in.
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, get]
  # For locks. Endpoints are left out: a namespace admin may not write them, and so cannot grant it.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [delete, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: olm-repair
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: olm-repair
subjects:
  - kind: ServiceAccount
    name: olm-repair
