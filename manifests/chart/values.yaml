# What may be repaired: `default`, and exact codes from `olm-repair explain`. The rights to write follow from this list.
# While it is empty, the job only observes, and its account can only read.
repairs: []

# Look only at the release's namespace, with a Role and no cluster-scoped object.
tenant: false

# Preflight has to list the objects of an operator's CRDs. Without that right, its verdict is `unknown`.
preflight:
  # With the repair approve-up-to, bind the view roles that OLM makes for each CRD. A bundle can add to those roles, so
  # they are not sure to be read-only.
  aggregateViewRoles: true
  # API groups whose objects the job may list, such as cert-manager.io. For a job that only observes.
  apiGroups: []

# Where OLM v1's controller runs. The repair extension-release-pending gets rights on the Secrets there, and nowhere else.
# On OpenShift it is openshift-operator-controller.
olmV1Namespace: olmv1-system

# No image is published. Build one, and push it to your registry.
image:
  repository: olm-repair
  # The default is the chart's appVersion.
  tag: ""
  # sha256:... It wins over the tag.
  digest: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

schedule: "*/10 * * * *"
# For the schedule, such as Europe/Berlin. The default is the cluster's.
timeZone: ""
suspend: false
# For one run. The Job gets three minutes more, to pull the image.
timeoutSeconds: 240

# Any other flag, such as --exclude-namespace=openshift-* or --hold-upgrades.
extraArgs: []
# More variables, such as OLM_REPAIR_PUSHGATEWAY from a Secret when its URL holds a password.
extraEnv: []

# Where the metrics go, such as http://pushgateway.monitoring:9091.
pushgateway: ""
alerts:
  # Adds a PrometheusRule. It needs a Pushgateway.
  enabled: false
  # For the ruleSelector of your Prometheus.
  labels: {}
  # The default is the release's. Under OpenShift's user-workload monitoring, it has to be the Pushgateway's.
  namespace: ""

resources:
  requests:
    cpu: 100m
    memory: 128Mi
  limits:
    cpu: "1"
    memory: 256Mi
podAnnotations: {}
nodeSelector: {}
tolerations: []
priorityClassName: ""
