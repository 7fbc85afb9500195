apiVersion: v1
kind: Namespace
metadata:
  name: scanner-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
