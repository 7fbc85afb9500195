# RPC endpoints that need keys, and a card of your own. Replace the Secret's values and the example hosts.
apiVersion: v1
kind: Secret
metadata:
  name: acme-rpc
stringData:
  ethereum: https://rpc.example/ethereum/YOUR-KEY
  tron-key: YOUR-KEY
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: acme
spec:
  networks:
    - name: ethereum
      rpc:
        - urlFrom: {name: acme-rpc, key: ethereum}
      history: 30d
    - name: tron
      rpc:
        - url: https://rpc.example/tron
          headers:
            - name: TRON-PRO-API-KEY
              valueFrom: {name: acme-rpc, key: tron-key}
          requestsPerSecond: 10
      tokens: [USDT]
      history: 7d
  card:
    name: Acme Scanner
    description: Screens stablecoin addresses.
    version: 1.0.0
    provider: {organization: Acme, url: https://acme.example}
  a2a:
    versions: ["1.0", "0.3"]
  rateLimits: {publicPerMinute: 600, burst: 20}
  replicas: 2
  publicURL: https://scan.acme.example
