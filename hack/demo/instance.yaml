# The demo's scanner. Its chain and its sanctions list are SIMULATED, by the devnet beside it.
# config/samples has manifests for real networks.
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: demo
spec:
  card:
    name: Demo Scanner (simulated data)
    description: Scans a simulated chain against a simulated sanctions list. Nothing here is real.
  networks:
    - name: ethereum
      rpc:
        - url: http://devnet:8545/ethereum
      tokens: [USDT, USDC]
      history: 6h # the devnet starts with four hours of blocks
      lookback: 6h
  sanctions:
    urls: [http://devnet:8545/sanctions.txt]
