apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: scanner-operator-election
  namespace: scanner-system
rules:
  # RBAC cannot hold a create to one name.
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [scanner-operator]
    verbs: [get, update]
  # A new leader records an event.
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
