image:
  # Holds both images: REGISTRY/operator, and REGISTRY/scanner for fronts and indexes.
  registry: ghcr.io/scanner-operator
  # The tag of both. Empty means the chart's appVersion.
  tag: ""
  # Pins the operator's image, as sha256:...
  digest: ""
  pullPolicy: IfNotPresent

# Secrets in the release's namespace with which the operator's image is pulled, as [{name: ...}].
imagePullSecrets: []

# The image of fronts and indexes whose spec names none. Empty means REGISTRY/scanner:TAG.
runtimeImage: ""

# How many tenants take a new runtime image at once.
waveSize: 10

# Refuses instances and sets that have no ScannerClass. It cannot be combined with watchNamespaces.
requireClass: false

# Confines the operator, and its rights, to these namespaces. Empty means the whole cluster.
watchNamespaces: []

crds:
  # Turn off where another release, or the cluster's admin, keeps the CRDs.
  install: true

rbac:
  # Lets holders of the built-in view, edit and admin roles read or write the resources.
  aggregate: true

# One operator leads, and the others stand by.
replicas: 1

# debug, info or error.
logLevel: info

resources:
  requests:
    cpu: 20m
    memory: 64Mi

nodeSelector: {}
tolerations: []
affinity: {}
# Empty spreads the replicas over nodes where it can.
topologySpreadConstraints: []
priorityClassName: ""
podLabels: {}
podAnnotations: {}

monitoring:
  # A PodMonitor of the operator. It needs the Prometheus operator's CRDs.
  podMonitor:
    enabled: false
    labels: {}
  # A PrometheusRule with files/alerts.yaml. It needs the same CRDs.
  rules:
    enabled: false
    labels: {}
  # A ConfigMap with files/dashboard.json, for Grafana's sidecar.
  dashboard:
    enabled: false
    labels:
      grafana_dashboard: "1"
