# Written by `make docs`. Do not edit.
look:
  cluster:
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [endpoints]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [events]
    verbs: [list]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [nodes]
    verbs: [get]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: ['']
    resources: [services]
    verbs: [get]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [mutatingwebhookconfigurations]
    verbs: [list]
  - apiGroups: [admissionregistration.k8s.io]
    resources: [validatingwebhookconfigurations]
    verbs: [list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [list]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [olm.operatorframework.io]
    resources: [clustercatalogs]
    verbs: [list]
  - apiGroups: [olm.operatorframework.io]
    resources: [clusterextensions]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [operatorconditions]
    verbs: [get]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [operators]
    verbs: [get, list]
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [list]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterroles]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles]
    verbs: [get]
  tenant:
  - apiGroups: ['']
    resources: [configmaps]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [endpoints]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [events]
    verbs: [list]
  - apiGroups: ['']
    resources: [namespaces]
    verbs: [get]
  - apiGroups: ['']
    resources: [pods]
    verbs: [get, list]
  - apiGroups: ['']
    resources: [serviceaccounts]
    verbs: [get]
  - apiGroups: ['']
    resources: [services]
    verbs: [get]
  - apiGroups: [apps]
    resources: [deployments]
    verbs: [list]
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [list]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [catalogsources]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [clusterserviceversions]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [installplans]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [operatorgroups]
    verbs: [list]
  - apiGroups: [operators.coreos.com]
    resources: [subscriptions]
    verbs: [list]
  - apiGroups: [packages.operators.coreos.com]
    resources: [packagemanifests]
    verbs: [list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [rolebindings]
    verbs: [get]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [roles]
    verbs: [get]
events:
- apiGroups: ['']
  resources: [events]
  verbs: [create, get]
lease:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [patch]
  resourceNames: [olm-repair]
operatorView:
  clusterRoleSelectors:
  - matchLabels: {rbac.authorization.k8s.io/aggregate-to-view: 'true', olm.managed: 'true'}
repairs:
  subscription-unbound:
    default: true
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get, patch, watch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
    tenant:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get, patch, watch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
  subscription-plan-lost:
    default: true
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get, patch, watch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
    tenant:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get, patch, watch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
  subscription-csv-missing:
    default: false
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get, patch, watch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
    tenant:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get, patch, watch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
  apiservice-owner-stale:
    default: true
    cluster:
    - apiGroups: [apiregistration.k8s.io]
      resources: [apiservices]
      verbs: [get, patch]
    notForTenants: it writes apiservices outside the namespace
  apiservice-dead:
    default: false
    cluster:
    - apiGroups: [apiregistration.k8s.io]
      resources: [apiservices]
      verbs: [delete, get]
    notForTenants: it writes apiservices outside the namespace
  lock-owner-gone:
    default: true
    cluster:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [delete, get]
    tenant:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [delete, get]
  lock-ownerless:
    default: false
    cluster:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [delete, get]
    tenant:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [delete, get]
  lock-abandoned:
    default: true
    cluster:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [get, patch]
    - apiGroups: ['']
      resources: [endpoints]
      verbs: [get, patch]
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, patch]
    tenant:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [get, patch]
    - apiGroups: ['']
      resources: [endpoints]
      verbs: [get]
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [get, patch]
  lock-unused:
    default: false
    cluster:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [delete, get]
    - apiGroups: ['']
      resources: [endpoints]
      verbs: [delete, get]
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [delete, get]
    tenant:
    - apiGroups: ['']
      resources: [configmaps]
      verbs: [delete, get]
    - apiGroups: ['']
      resources: [endpoints]
      verbs: [delete, get]
    - apiGroups: [coordination.k8s.io]
      resources: [leases]
      verbs: [delete, get]
  bundle-unpack-failed:
    default: false
    cluster:
    - apiGroups: [batch]
      resources: [jobs]
      verbs: [delete, get]
    tenant:
    - apiGroups: [batch]
      resources: [jobs]
      verbs: [delete, get]
  resolution-failed:
    default: false
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
    tenant:
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
  installplan-failed:
    default: false
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [installplans]
      verbs: [get, patch]
    - apiGroups: [operators.coreos.com]
      resources: [installplans/status]
      verbs: [patch]
    notForTenants: whoever may patch installplans/status can make OLM create anything
  requirement-deleted:
    default: false
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [installplans]
      verbs: [get, patch]
    - apiGroups: [operators.coreos.com]
      resources: [installplans/status]
      verbs: [patch]
    notForTenants: whoever may patch installplans/status can make OLM create anything
  deployment-immutable:
    default: false
    cluster:
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [delete, get]
    tenant:
    - apiGroups: [apps]
      resources: [deployments]
      verbs: [delete, get]
  extension-release-pending:
    default: false
    cluster:
    - apiGroups: [olm.operatorframework.io]
      resources: [clusterextensions]
      verbs: [get]
    olmV1Namespace:
    - apiGroups: ['']
      resources: [secrets]
      verbs: [delete, list]
    notForTenants: it writes secrets outside the namespace
  approve-up-to:
    default: false
    cluster:
    - apiGroups: [operators.coreos.com]
      resources: [installplans]
      verbs: [get, patch]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions]
      verbs: [get]
    - apiGroups: [operators.coreos.com]
      resources: [subscriptions/status]
      verbs: [patch]
    notForTenants: its preflight reads CRDs and their objects in the whole cluster,
      so it would approve nothing
