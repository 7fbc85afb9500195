# hack/conformance.sh puts the devnet's address in place of http://devnet, and adds a Secret of new keys.
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: conformance
spec:
  networks:
    - name: ethereum
      rpc:
        - url: http://devnet/ethereum
      tokens: [USDT, USDC]
      history: 6h
      lookback: 6h
  sanctions:
    urls: [http://devnet/sanctions.txt]
  a2a:
    versions: ["1.0", "0.3"]
  rateLimits: # all the clients share one address
    publicPerMinute: 600000
    burst: 10000
  card:
    extensions: # empty values are where the SDKs' signatures differ
      - {uri: "urn:example:terms", params: {plan: "<free> é", note: "", limits: {}, list: [0, "", null, 1.5]}}
  serviceKeys:
    - {name: ops, secretKeyRef: {name: keys, key: ops}}
  signingKeyRef: {name: keys, key: signing}
