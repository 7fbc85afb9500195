# The operator's image.
image:
  repository: ghcr.io/scanner-operator/operator
  # Empty means the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent

# The image of fronts and indexes whose spec names none. Empty means the one released with the operator.
runtimeImage: ""

# The operator's own resources.
resources:
  requests:
    cpu: 20m
    memory: 64Mi
