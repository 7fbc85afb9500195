---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: scanner-operator
rules:
- apiGroups:
  - ""
  resources:
  - configmaps
  - namespaces
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - persistentvolumeclaims
  - services
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - ""
  resources:
  - pods
  verbs:
  - delete
  - list
  - watch
- apiGroups:
  - ""
  resources:
  - secrets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
- apiGroups:
  - apps
  resources:
  - deployments
  - statefulsets
  verbs:
  - create
  - get
  - list
  - patch
  - watch
- apiGroups:
  - scanner-operator.io
  resources:
  - scannerinstances
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - scanner-operator.io
  resources:
  - scannerinstances/finalizers
  - scannerinstances/status
  - scannernetworksets/finalizers
  - scannernetworksets/status
  verbs:
  - update
- apiGroups:
  - scanner-operator.io
  resources:
  - scannernetworksets
  verbs:
  - create
  - delete
  - get
  - list
  - patch
  - watch
