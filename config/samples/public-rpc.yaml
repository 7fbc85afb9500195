# Real chains through public RPC endpoints, and the sanctions list from OFAC. It needs no account.
# Public nodes limit rates and ranges and may lack old blocks, so this keeps a short history.
# Use a provider of your own for more: see api-keys.yaml.
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: public
spec:
  networks:
    - name: ethereum
      rpc:
        - url: https://ethereum-rpc.publicnode.com
          requestsPerSecond: 5
      tokens: [USDT, USDC]
      history: 1d
      lookback: 7d
    - name: base
      rpc:
        - url: https://mainnet.base.org
          requestsPerSecond: 5
      tokens: [USDC]
      history: 6h
      lookback: 1d
