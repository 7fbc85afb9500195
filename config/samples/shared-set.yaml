# One index that any number of instances in this namespace can share. Replace the example hosts.
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerNetworkSet
metadata:
  name: mainnets
spec:
  networks:
    - name: ethereum
      rpc:
        - url: https://rpc.example/ethereum
    - name: arbitrum
      rpc:
        - url: https://rpc.example/arbitrum
  storage:
    size: 100Gi
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: payments
spec:
  networkSetRef: {name: mainnets}
  # Leave this out to offer all of the set's networks.
  networks:
    - name: arbitrum
