# Lets preflight list the objects of every operator, through the view role that OLM makes for each owned CRD.
# WARNING: a bundle can ship a role with these labels too, so this is not sure to be read-only. See docs/safety.md.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: olm-repair-operator-view
aggregationRule:
  clusterRoleSelectors:
    - matchLabels:
        rbac.authorization.k8s.io/aggregate-to-view: "true"
        olm.managed: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: olm-repair-operator-view
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: olm-repair-operator-view
subjects:
  - kind: ServiceAccount
    name: olm-repair
