# A provider's index and plans, and one tenant. Replace the example hosts, and create the namespaces and the Gateway first.
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerClass
metadata:
  name: provider
spec:
  # The provider's own sets have no ceilings, and may reach nodes inside the cluster.
  allowedNamespaces:
    from: Selector
    selector:
      matchLabels: {kubernetes.io/metadata.name: provider}
  egress:
    allowedCIDRs: [10.0.0.0/8]
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerNetworkSet
metadata:
  name: mainnets
  namespace: provider
spec:
  className: provider
  allowedNamespaces:
    from: Selector
    selector:
      matchLabels: {scan.example/plan: standard}
  networks:
    - name: ethereum
      rpc:
        - url: https://rpc.example/ethereum
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerClass
metadata:
  name: standard
spec:
  default: true
  allowedNamespaces:
    from: Selector
    selector:
      matchLabels: {scan.example/plan: standard}
  networkSetRef: {name: mainnets, namespace: provider}
  trustedProxies: [10.0.0.0/8]
  expose:
    hostPattern: "{name}.{namespace}.scan.example"
    gateway: {name: public, namespace: provider}
  limits:
    perMinute: 6000
    replicas: 3
    networkSets: 0
    quota: {perMinute: 12000, maxRules: 1000}
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: payments
  namespace: acme
spec:
  className: standard
  expose: {}
  card: {name: Acme Scanner}
