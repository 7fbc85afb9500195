# Kubernetes gives edit all that view has, and admin all that edit has. Only the operator writes a status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scanner-operator-edit
  labels:
    rbac.authorization.k8s.io/aggregate-to-edit: "true"
rules:
  - apiGroups: [scanner-operator.io]
    resources: [scannerinstances, scannernetworksets]
    verbs: [create, update, patch, delete, deletecollection]
  - apiGroups: [scanner-operator.io]
    resources: [scannerinstances/scale]
    verbs: [update, patch]
