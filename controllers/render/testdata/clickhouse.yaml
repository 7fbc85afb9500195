---
apiVersion: scanner-operator.io/v1alpha1
kind: ScannerNetworkSet
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerInstance
    name: acme
    uid: ""
spec:
  backup:
    secretRef:
      name: s3
    url: https://s3.example/backups
  egress:
    caConfigMapRef:
      name: ca
    proxy:
      url: http://proxy.example:3128
  monitoring:
    podMonitor: {}
  networks:
  - name: base
    rpc:
    - url: https://rpc.example
  resources:
    limits:
      memory: 1Gi
  sanctions:
    configMapRef:
      name: lists
  scheduling:
    nodeSelector:
      pool: index
  storage:
    clickhouse:
      cluster: main
      database: scanner
      secretRef:
        name: clickhouse
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index
  namespace: tenant
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 5Gi
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  ports:
  - name: http
    port: 8080
    protocol: TCP
    targetPort: http
  selector:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
---
apiVersion: v1
data:
  ca.crt: Y2E=
  config.json: eyJuZXR3b3JrcyI6W3sibmFtZSI6ImJhc2UiLCJycGMiOlt7InVybCI6Imh0dHBzOi8vcnBjLmV4YW1wbGUifV0sImhpc3RvcnkiOjI1OTIwMDAwMDAwMDAwMDAsInN0YWxlQWZ0ZXIiOjMwMDAwMDAwMDAwMH1dLCJzYW5jdGlvbnMiOnsiZGlyIjoiL2V0Yy9zY2FubmVyL3NhbmN0aW9ucyIsInJlZnJlc2giOjM2MDAwMDAwMDAwMDAsInN0YWxlQWZ0ZXIiOjE3MjgwMDAwMDAwMDAwMH0sImxhYmVscyI6eyJyZWZyZXNoIjowfSwic2NyZWVuaW5nIjp7Im1pblVTRCI6MTAsIm1pblNoYXJlIjowLjAxLCJzZXJ2aWNlQ291bnRlcnBhcnRpZXMiOjUwMCwic2VydmljZVBhc3NTaGFyZSI6MC4xLCJsaXZlUmVhZHNQZXJNaW51dGUiOjMwMH0sIndhdGNobGlzdHMiOnsibWF4UnVsZXMiOjEwMDAwfSwiYmFja3VwIjp7InVybCI6Imh0dHBzOi8vczMuZXhhbXBsZS9iYWNrdXBzIiwiYWNjZXNzS2V5IjoiaHR0cHM6Ly9zdGFuZC1pbi5pbnZhbGlkL3MzL0FXU19BQ0NFU1NfS0VZX0lEIiwic2VjcmV0S2V5IjoiaHR0cHM6Ly9zdGFuZC1pbi5pbnZhbGlkL3MzL0FXU19TRUNSRVRfQUNDRVNTX0tFWSIsImV2ZXJ5Ijo4NjQwMDAwMDAwMDAwMCwia2VlcCI6N30sImNsaWNraG91c2UiOnsidXJscyI6WyJodHRwczovL3N0YW5kLWluLmludmFsaWQvY2xpY2tob3VzZS91cmwiXSwiZGF0YWJhc2UiOiJzY2FubmVyIiwiY2x1c3RlciI6Im1haW4ifSwiYWRtaW5Ub2tlbiI6IiJ9
  proxy: aHR0cDovL3Byb3h5LmV4YW1wbGU6MzEyOA==
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index-ca30c6a5704c0d09
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  podManagementPolicy: Parallel
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/component: index
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  serviceName: acme-index
  template:
    metadata:
      annotations:
        scanner-operator.io/config-digest: ca30c6a5704c0d09
      labels:
        app.kubernetes.io/component: index
        app.kubernetes.io/instance: acme
        app.kubernetes.io/managed-by: scanner-operator
        app.kubernetes.io/name: scanner
    spec:
      automountServiceAccountToken: false
      containers:
      - args:
        - index
        - --config
        - /etc/scanner/config/config.json
        - --listen
        - :8080
        - --metrics-listen
        - :9090
        - --data-dir
        - /data
        env:
        - name: GOMEMLIMIT
          value: "912680530"
        - name: SSL_CERT_DIR
          value: /etc/ssl/certs:/etc/scanner/ca
        - name: HTTP_PROXY
          valueFrom:
            secretKeyRef:
              key: proxy
              name: acme-index-ca30c6a5704c0d09
        - name: HTTPS_PROXY
          valueFrom:
            secretKeyRef:
              key: proxy
              name: acme-index-ca30c6a5704c0d09
        - name: NO_PROXY
          value: .svc,.cluster.local
        image: scanner:1
        imagePullPolicy: IfNotPresent
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /health
            port: http
          periodSeconds: 10
          timeoutSeconds: 3
        name: index
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        - containerPort: 9090
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 10
          httpGet:
            path: /ready
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
        resources:
          limits:
            memory: 1Gi
          requests: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 1800
          httpGet:
            path: /ready
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/scanner/config
          name: config
          readOnly: true
        - mountPath: /data
          name: data
        - mountPath: /etc/scanner/sanctions
          name: sanctions
          readOnly: true
        - mountPath: /etc/scanner/ca
          name: ca
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        pool: index
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
      - name: config
        secret:
          secretName: acme-index-ca30c6a5704c0d09
      - name: ca
        secret:
          items:
          - key: ca.crt
            path: ca.crt
          secretName: acme-index-ca30c6a5704c0d09
      - name: data
        persistentVolumeClaim:
          claimName: acme-index
      - configMap:
          name: lists
        name: sanctions
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: reader
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-reader
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  ports:
  - name: http
    port: 8080
    protocol: TCP
    targetPort: http
  selector:
    app.kubernetes.io/component: reader
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
---
apiVersion: v1
data:
  ca.crt: Y2E=
  config.json: eyJuZXR3b3JrcyI6W3sibmFtZSI6ImJhc2UiLCJycGMiOlt7InVybCI6Imh0dHBzOi8vcnBjLmV4YW1wbGUifV0sImhpc3RvcnkiOjI1OTIwMDAwMDAwMDAwMDAsInN0YWxlQWZ0ZXIiOjMwMDAwMDAwMDAwMH1dLCJzYW5jdGlvbnMiOnsiZGlyIjoiL2V0Yy9zY2FubmVyL3NhbmN0aW9ucyIsInJlZnJlc2giOjM2MDAwMDAwMDAwMDAsInN0YWxlQWZ0ZXIiOjE3MjgwMDAwMDAwMDAwMH0sImxhYmVscyI6eyJyZWZyZXNoIjowfSwic2NyZWVuaW5nIjp7Im1pblVTRCI6MTAsIm1pblNoYXJlIjowLjAxLCJzZXJ2aWNlQ291bnRlcnBhcnRpZXMiOjUwMCwic2VydmljZVBhc3NTaGFyZSI6MC4xLCJsaXZlUmVhZHNQZXJNaW51dGUiOjMwMH0sIndhdGNobGlzdHMiOnsibWF4UnVsZXMiOjEwMDAwfSwiY2xpY2tob3VzZSI6eyJ1cmxzIjpbImh0dHBzOi8vc3RhbmQtaW4uaW52YWxpZC9jbGlja2hvdXNlL3VybCJdLCJkYXRhYmFzZSI6InNjYW5uZXIiLCJjbHVzdGVyIjoibWFpbiJ9LCJ3cml0ZXJVUkwiOiJodHRwOi8vYWNtZS1pbmRleC50ZW5hbnQuc3ZjOjgwODAiLCJhZG1pblRva2VuIjoiIn0=
  proxy: aHR0cDovL3Byb3h5LmV4YW1wbGU6MzEyOA==
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: reader
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-reader-e446f432ed6b7026
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/component: reader
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-reader
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  minReadySeconds: 2
  replicas: 2
  revisionHistoryLimit: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: reader
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        scanner-operator.io/config-digest: e446f432ed6b7026
      labels:
        app.kubernetes.io/component: reader
        app.kubernetes.io/instance: acme
        app.kubernetes.io/managed-by: scanner-operator
        app.kubernetes.io/name: scanner
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/component: reader
                  app.kubernetes.io/instance: acme
                  app.kubernetes.io/managed-by: scanner-operator
                  app.kubernetes.io/name: scanner
              matchLabelKeys:
              - pod-template-hash
              topologyKey: kubernetes.io/hostname
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - index
        - --config
        - /etc/scanner/config/config.json
        - --listen
        - :8080
        - --metrics-listen
        - :9090
        - --data-dir
        - /data
        env:
        - name: GOMEMLIMIT
          value: "912680530"
        - name: SSL_CERT_DIR
          value: /etc/ssl/certs:/etc/scanner/ca
        - name: HTTP_PROXY
          valueFrom:
            secretKeyRef:
              key: proxy
              name: acme-reader-e446f432ed6b7026
        - name: HTTPS_PROXY
          valueFrom:
            secretKeyRef:
              key: proxy
              name: acme-reader-e446f432ed6b7026
        - name: NO_PROXY
          value: .svc,.cluster.local
        image: scanner:1
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep:
              seconds: 3
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /health
            port: http
          periodSeconds: 10
          timeoutSeconds: 3
        name: index
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        - containerPort: 9090
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /health
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
        resources:
          limits:
            memory: 1Gi
          requests: {}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 1800
          httpGet:
            path: /ready
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/scanner/config
          name: config
          readOnly: true
        - mountPath: /data
          name: data
        - mountPath: /etc/scanner/sanctions
          name: sanctions
          readOnly: true
        - mountPath: /etc/scanner/ca
          name: ca
          readOnly: true
      enableServiceLinks: false
      nodeSelector:
        pool: index
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: reader
            app.kubernetes.io/instance: acme
            app.kubernetes.io/managed-by: scanner-operator
            app.kubernetes.io/name: scanner
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: config
        secret:
          secretName: acme-reader-e446f432ed6b7026
      - name: ca
        secret:
          items:
          - key: ca.crt
            path: ca.crt
          secretName: acme-reader-e446f432ed6b7026
      - emptyDir: {}
        name: data
      - configMap:
          name: lists
        name: sanctions
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: front
          app.kubernetes.io/instance: acme
          app.kubernetes.io/managed-by: scanner-operator
          app.kubernetes.io/name: scanner
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: scanner-system
      podSelector:
        matchLabels:
          app.kubernetes.io/name: scanner-operator
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: reader
          app.kubernetes.io/instance: acme
          app.kubernetes.io/managed-by: scanner-operator
          app.kubernetes.io/name: scanner
    ports:
    - port: 8080
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
    ports:
    - port: 9090
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: index
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  policyTypes:
  - Ingress
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  podMetricsEndpoints:
  - port: metrics
  selector:
    matchExpressions:
    - key: app.kubernetes.io/component
      operator: In
      values:
      - index
      - reader
    matchLabels:
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  labels:
    app.kubernetes.io/component: reader
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-reader
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  ingress:
  - from:
    - podSelector:
        matchLabels:
          app.kubernetes.io/component: front
          app.kubernetes.io/instance: acme
          app.kubernetes.io/managed-by: scanner-operator
          app.kubernetes.io/name: scanner
    ports:
    - port: 8080
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: monitoring
    ports:
    - port: 9090
      protocol: TCP
  podSelector:
    matchLabels:
      app.kubernetes.io/component: reader
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  policyTypes:
  - Ingress
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    app.kubernetes.io/component: reader
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-reader
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  maxUnavailable: 25%
  selector:
    matchLabels:
      app.kubernetes.io/component: reader
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-front
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerInstance
    name: acme
    uid: ""
spec:
  ports:
  - name: http
    port: 8080
    protocol: TCP
    targetPort: http
  selector:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
---
apiVersion: v1
data:
  config.json: eyJpbmRleFVSTCI6Imh0dHA6Ly9hY21lLXJlYWRlci50ZW5hbnQuc3ZjOjgwODAiLCJwdWJsaWNVUkwiOiJodHRwOi8vYWNtZS1mcm9udC50ZW5hbnQuc3ZjOjgwODAiLCJzZXNzaW9uS2V5IjoiIiwibmV0d29ya3MiOlt7Im5hbWUiOiJiYXNlIn1dLCJjYXJkIjp7Im5hbWUiOiJTdGFibGVjb2luIFNjYW5uZXIiLCJkZXNjcmlwdGlvbiI6IkFuc3dlcnMgcXVlc3Rpb25zIGFib3V0IHN0YWJsZWNvaW4gdHJhbnNmZXJzIGFuZCBPRkFDLWxpc3RlZCBhZGRyZXNzZXMuIiwidmVyc2lvbiI6IjEuNC4wIn0sImEyYSI6eyJ2ZXJzaW9ucyI6WyIxLjAiXX0sIm1jcCI6eyJlbmFibGVkIjp0cnVlLCJzZXJ2ZXJOYW1lIjoic3RhYmxlc2NhbiJ9LCJyYXRlTGltaXRzIjp7InB1YmxpY1Blck1pbnV0ZSI6MTIwMCwiYnVyc3QiOjQwfX0=
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-front-6e940489cc0a3ad5
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerInstance
    name: acme
    uid: ""
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    scanner-operator.io/needs-digest: c7ccb68cf4e4549a
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
    scanner-operator.io/reads-namespace: tenant
    scanner-operator.io/reads-set: acme
  name: acme-front
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerInstance
    name: acme
    uid: ""
spec:
  minReadySeconds: 2
  replicas: 1
  revisionHistoryLimit: 0
  selector:
    matchLabels:
      app.kubernetes.io/component: front
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  strategy:
    rollingUpdate:
      maxSurge: 100%
      maxUnavailable: 0
    type: RollingUpdate
  template:
    metadata:
      annotations:
        scanner-operator.io/config-digest: 6e940489cc0a3ad5
      labels:
        app.kubernetes.io/component: front
        app.kubernetes.io/instance: acme
        app.kubernetes.io/managed-by: scanner-operator
        app.kubernetes.io/name: scanner
        scanner-operator.io/reads-namespace: tenant
        scanner-operator.io/reads-set: acme
    spec:
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
          - podAffinityTerm:
              labelSelector:
                matchLabels:
                  app.kubernetes.io/component: front
                  app.kubernetes.io/instance: acme
                  app.kubernetes.io/managed-by: scanner-operator
                  app.kubernetes.io/name: scanner
              matchLabelKeys:
              - pod-template-hash
              topologyKey: kubernetes.io/hostname
            weight: 100
      automountServiceAccountToken: false
      containers:
      - args:
        - front
        - --config
        - /etc/scanner/config/config.json
        - --listen
        - :8080
        - --metrics-listen
        - :9090
        image: scanner:1
        imagePullPolicy: IfNotPresent
        lifecycle:
          preStop:
            sleep:
              seconds: 3
        livenessProbe:
          failureThreshold: 6
          httpGet:
            path: /health
            port: http
          periodSeconds: 10
          timeoutSeconds: 3
        name: front
        ports:
        - containerPort: 8080
          name: http
          protocol: TCP
        - containerPort: 9090
          name: metrics
          protocol: TCP
        readinessProbe:
          failureThreshold: 3
          httpGet:
            path: /health
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
        resources:
          limits: {}
          requests:
            cpu: 10m
            memory: 32Mi
        securityContext:
          allowPrivilegeEscalation: false
          capabilities:
            drop:
            - ALL
          readOnlyRootFilesystem: true
        startupProbe:
          failureThreshold: 1800
          httpGet:
            path: /ready
            port: http
          periodSeconds: 1
          timeoutSeconds: 3
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - mountPath: /etc/scanner/config
          name: config
          readOnly: true
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
      - labelSelector:
          matchLabels:
            app.kubernetes.io/component: front
            app.kubernetes.io/instance: acme
            app.kubernetes.io/managed-by: scanner-operator
            app.kubernetes.io/name: scanner
        matchLabelKeys:
        - pod-template-hash
        maxSkew: 1
        topologyKey: topology.kubernetes.io/zone
        whenUnsatisfiable: ScheduleAnyway
      volumes:
      - name: config
        secret:
          secretName: acme-front-6e940489cc0a3ad5
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-front
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerInstance
    name: acme
    uid: ""
spec:
  podMetricsEndpoints:
  - port: metrics
  selector:
    matchLabels:
      app.kubernetes.io/component: front
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
