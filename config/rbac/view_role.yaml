apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scanner-operator-view
  labels:
    rbac.authorization.k8s.io/aggregate-to-view: "true"
rules:
  - apiGroups: [scanner-operator.io]
    resources: [scannerinstances, scannernetworksets]
    verbs: [get, list, watch]
  - apiGroups: [scanner-operator.io]
    resources: [scannerinstances/status, scannerinstances/scale, scannernetworksets/status]
    verbs: [get]
