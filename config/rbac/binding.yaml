apiVersion: v1
kind: ServiceAccount
metadata:
  name: scanner-operator
  namespace: scanner-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: scanner-operator
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: scanner-operator
subjects:
  - kind: ServiceAccount
    name: scanner-operator
    namespace: scanner-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: scanner-operator-election
  namespace: scanner-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: scanner-operator-election
subjects:
  - kind: ServiceAccount
    name: scanner-operator
    namespace: scanner-system
