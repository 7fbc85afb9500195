# A set whose ledger is in a ClickHouse that you run, with readers that answer while the writer restarts.
# Replace the example hosts and the password.
apiVersion: v1
kind: Secret
metadata:
  name: clickhouse
stringData:
  # The HTTP interface. The next server is tried when one fails.
  url: https://clickhouse-0.example:8443, https://clickhouse-1.example:8443
  username: scanner
  password: replace-me
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerNetworkSet
metadata:
  name: archive
spec:
  networks:
    - name: ethereum
      rpc:
        - url: https://rpc.example/ethereum
      history: all
  storage:
    clickhouse:
      secretRef: {name: clickhouse}
      database: scanner
      # Leave this out for one server.
      cluster: main
      readers: 3
---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: research
spec:
  networkSetRef: {name: archive}
