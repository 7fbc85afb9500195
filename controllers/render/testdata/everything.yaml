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
  egress:
    caConfigMapRef:
      name: ca
    proxy:
      noProxy:
      - 10.0.0.0/8
      - .corp.example
      url: http://127.0.0.1:1
  imagePullSecrets:
  - name: registry
  monitoring:
    namespace: metrics
    podMonitor:
      labels:
        release: prometheus
  networks:
  - name: base
    rpc:
    - urlFrom:
        key: url
        name: rpc
  resources:
    limits:
      memory: 2G
  scheduling:
    nodeAffinity:
    - key: spot
      operator: DoesNotExist
    priorityClassName: data
    tolerations:
    - effect: NoExecute
      key: disk
      tolerationSeconds: 0
      value: fast
  storage:
    size: 1024Mi
    whenDeleted: Delete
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
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: ""
spec:
  accessModes:
  - ReadWriteOnce
  resources:
    requests:
      storage: 1Gi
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
  config.json: eyJuZXR3b3JrcyI6W3sibmFtZSI6ImJhc2UiLCJycGMiOlt7InVybCI6Imh0dHBzOi8vc3RhbmQtaW4uaW52YWxpZC9ycGMvdXJsIn1dLCJoaXN0b3J5IjoyNTkyMDAwMDAwMDAwMDAwLCJzdGFsZUFmdGVyIjozMDAwMDAwMDAwMDB9XSwic2FuY3Rpb25zIjp7InVybHMiOlsiaHR0cHM6Ly9zYW5jdGlvbnNsaXN0c2VydmljZS5vZmFjLnRyZWFzLmdvdi9hcGkvUHVibGljYXRpb25QcmV2aWV3L2V4cG9ydHMvU0ROX0FEVkFOQ0VELlpJUCJdLCJyZWZyZXNoIjozNjAwMDAwMDAwMDAwLCJzdGFsZUFmdGVyIjoxNzI4MDAwMDAwMDAwMDB9LCJsYWJlbHMiOnsicmVmcmVzaCI6MH0sInNjcmVlbmluZyI6eyJtaW5VU0QiOjEwLCJtaW5TaGFyZSI6MC4wMSwic2VydmljZUNvdW50ZXJwYXJ0aWVzIjo1MDAsInNlcnZpY2VQYXNzU2hhcmUiOjAuMSwibGl2ZVJlYWRzUGVyTWludXRlIjozMDB9LCJ3YXRjaGxpc3RzIjp7Im1heFJ1bGVzIjoxMDAwMH0sImFkbWluVG9rZW4iOiIifQ==
  proxy: aHR0cDovLzEyNy4wLjAuMTox
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index-30a363fa9a76582f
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
        scanner-operator.io/config-digest: 30a363fa9a76582f
      labels:
        app.kubernetes.io/component: index
        app.kubernetes.io/instance: acme
        app.kubernetes.io/managed-by: scanner-operator
        app.kubernetes.io/name: scanner
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: spot
                operator: DoesNotExist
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
          value: "1700000000"
        - name: SSL_CERT_DIR
          value: /etc/ssl/certs:/etc/scanner/ca
        - name: HTTP_PROXY
          valueFrom:
            secretKeyRef:
              key: proxy
              name: acme-index-30a363fa9a76582f
        - name: HTTPS_PROXY
          valueFrom:
            secretKeyRef:
              key: proxy
              name: acme-index-30a363fa9a76582f
        - name: NO_PROXY
          value: .svc,.cluster.local,10.0.0.0/8,.corp.example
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
            memory: 2G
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
        - mountPath: /etc/scanner/ca
          name: ca
          readOnly: true
      enableServiceLinks: false
      imagePullSecrets:
      - name: registry
      priorityClassName: data
      securityContext:
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - effect: NoExecute
        key: disk
        tolerationSeconds: 0
        value: fast
      volumes:
      - name: config
        secret:
          secretName: acme-index-30a363fa9a76582f
      - name: ca
        secret:
          items:
          - key: ca.crt
            path: ca.crt
          secretName: acme-index-30a363fa9a76582f
      - name: data
        persistentVolumeClaim:
          claimName: acme-index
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
    ports:
    - port: 8080
      protocol: TCP
  - from:
    - namespaceSelector:
        matchLabels:
          kubernetes.io/metadata.name: metrics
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
    release: prometheus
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
    matchLabels:
      app.kubernetes.io/component: index
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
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
  config.json: eyJpbmRleFVSTCI6Imh0dHA6Ly9hY21lLWluZGV4LnRlbmFudC5zdmM6ODA4MCIsInB1YmxpY1VSTCI6Imh0dHBzOi8vc2Nhbi5leGFtcGxlIiwic2Vzc2lvbktleSI6IiIsIm5ldHdvcmtzIjpbeyJuYW1lIjoiYmFzZSJ9XSwiY2FyZCI6eyJuYW1lIjoiU3RhYmxlY29pbiBTY2FubmVyIiwiZGVzY3JpcHRpb24iOiJBbnN3ZXJzIHF1ZXN0aW9ucyBhYm91dCBzdGFibGVjb2luIHRyYW5zZmVycyBhbmQgT0ZBQy1saXN0ZWQgYWRkcmVzc2VzLiIsInZlcnNpb24iOiIxLjQuMCJ9LCJhMmEiOnsidmVyc2lvbnMiOlsiMS4wIl19LCJtY3AiOnsiZW5hYmxlZCI6dHJ1ZSwic2VydmVyTmFtZSI6InN0YWJsZXNjYW4ifSwicmF0ZUxpbWl0cyI6eyJwdWJsaWNQZXJNaW51dGUiOjEyMDAsImJ1cnN0Ijo0MH0sInRydXN0ZWRQcm94aWVzIjpbIjEwLjAuMC4wLzgiXX0=
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-front-bfb583b4dde17db2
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
    scanner-operator.io/needs-digest: 644301131cd0e054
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
  minReadySeconds: 2
  replicas: 3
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
        scanner-operator.io/config-digest: bfb583b4dde17db2
      labels:
        app.kubernetes.io/component: front
        app.kubernetes.io/instance: acme
        app.kubernetes.io/managed-by: scanner-operator
        app.kubernetes.io/name: scanner
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
            - matchExpressions:
              - key: kubernetes.io/arch
                operator: In
                values:
                - amd64
                - arm64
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
        env:
        - name: GOMEMLIMIT
          value: "57042480"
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
          limits:
            cpu: "1"
            memory: 64Mi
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
      enableServiceLinks: false
      imagePullSecrets:
      - name: registry
      nodeSelector:
        pool: web
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      tolerations:
      - operator: Exists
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
          secretName: acme-front-bfb583b4dde17db2
---
apiVersion: policy/v1
kind: PodDisruptionBudget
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
  maxUnavailable: 25%
  selector:
    matchLabels:
      app.kubernetes.io/component: front
      app.kubernetes.io/instance: acme
      app.kubernetes.io/managed-by: scanner-operator
      app.kubernetes.io/name: scanner
  unhealthyPodEvictionPolicy: AlwaysAllow
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
    release: prometheus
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
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  annotations:
    issuer.example/name: public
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
  ingressClassName: edge
  rules:
  - host: scan.example
    http:
      paths:
      - backend:
          service:
            name: acme-front
            port:
              number: 8080
        path: /
        pathType: Prefix
  tls:
  - hosts:
    - scan.example
    secretName: tls
