# A public instance behind an ingress controller. Replace the example hosts, the class and the range.
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerInstance
metadata:
  name: public
spec:
  networks:
    - name: ethereum
      rpc:
        - url: https://rpc.example/ethereum
  replicas: 2
  trustedProxies: [10.42.0.0/16] # the ingress controller's Pods
  expose:
    host: scan.acme.example
    ingress:
      className: traefik
      tlsSecretName: scan-tls
  indexResources:
    requests: {cpu: 500m, memory: 2Gi}
    limits: {memory: 2Gi}
  indexScheduling:
    nodeAffinity:
      - {key: pool, operator: NotIn, values: [spot]}
    tolerations:
      - {key: storage, operator: Exists}
