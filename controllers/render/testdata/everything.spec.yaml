# Every setting that shapes a child, for the golden test and for the tests on an API server.
networks: [{name: base, rpc: [{urlFrom: {name: rpc, key: url}}]}]
replicas: 3
trustedProxies: [10.0.0.0/8]
expose:
  host: scan.example
  ingress: {className: edge, tlsSecretName: tls, annotations: {issuer.example/name: public}}
monitoring: {namespace: metrics, podMonitor: {labels: {release: prometheus}}}
storage: {size: 1024Mi, whenDeleted: Delete}
resources: {limits: {cpu: 1000m, memory: 64Mi}}
indexResources: {limits: {memory: 2G}}
imagePullSecrets: [{name: registry}]
egress:
  caConfigMapRef: {name: ca}
  proxy: {url: "http://127.0.0.1:1", noProxy: [10.0.0.0/8, .corp.example]}
scheduling:
  nodeSelector: {pool: web}
  nodeAffinity: [{key: kubernetes.io/arch, operator: In, values: [amd64, arm64]}]
  tolerations: [{operator: Exists}]
indexScheduling:
  nodeAffinity: [{key: spot, operator: DoesNotExist}]
  tolerations: [{key: disk, value: fast, effect: NoExecute, tolerationSeconds: 0}]
  priorityClassName: data
