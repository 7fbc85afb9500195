networks: [{name: base, rpc: [{url: "https://rpc.example"}]}]
sanctions: {configMapRef: {name: lists}}
storage: {clickhouse: {secretRef: {name: clickhouse}, database: scanner, cluster: main}}
backup: {url: "https://s3.example/backups", secretRef: {name: s3}}
indexResources: {limits: {memory: 1Gi}}
indexScheduling: {nodeSelector: {pool: index}}
egress: {caConfigMapRef: {name: ca}, proxy: {url: "http://proxy.example:3128"}}
monitoring: {podMonitor: {}}
