apiVersion: v1
kind: ServiceAccount
metadata:
  name: olm-repair
