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
    uid: instance-uid
spec:
  image: registry.example/own:2
  labels:
    configMapRef:
      name: tags
  networks:
  - name: base
    rpc:
    - url: https://rpc.example
  resources:
    requests:
      cpu: "2"
      memory: 4Gi
  sanctions:
    configMapRef:
      name: lists
  screening:
    liveReadsPerMinute: 0
    minSharePercent: 0.5
  storage:
    className: fast
    size: 1Ti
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
    uid: instance-uid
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
  config.json: eyJjcmVkZW50aWFsIjoiZnJvbnQiLCJwdWJsaWNVUkwiOiIiLCJzZXNzaW9uS2V5IjoiIiwibmV0d29ya3MiOm51bGwsImNhcmQiOnsibmFtZSI6IiIsImRlc2NyaXB0aW9uIjoiIiwidmVyc2lvbiI6IiJ9LCJhMmEiOnt9LCJtY3AiOnsiZW5hYmxlZCI6ZmFsc2UsInNlcnZlck5hbWUiOiIifSwicmF0ZUxpbWl0cyI6eyJwdWJsaWNQZXJNaW51dGUiOjAsImJ1cnN0IjowfX0=
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: front
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-front-f55c6baceb5b6fe5
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerInstance
    name: acme
    uid: instance-uid
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    scanner-operator.io/needs-digest: 3e8ab42d2f2608c7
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
    uid: instance-uid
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
        scanner-operator.io/config-digest: f55c6baceb5b6fe5
      labels:
        app.kubernetes.io/component: front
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
        image: registry.example/own:2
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
          secretName: acme-front-f55c6baceb5b6fe5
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
      storage: 1Ti
  storageClassName: fast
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
    uid: set-uid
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
  config.json: eyJuZXR3b3JrcyI6bnVsbCwic2FuY3Rpb25zIjp7InJlZnJlc2giOjAsInN0YWxlQWZ0ZXIiOjB9LCJsYWJlbHMiOnsicmVmcmVzaCI6MH0sInNjcmVlbmluZyI6eyJtaW5VU0QiOjAsIm1pblNoYXJlIjowLCJzZXJ2aWNlQ291bnRlcnBhcnRpZXMiOjAsInNlcnZpY2VQYXNzU2hhcmUiOjAsImxpdmVSZWFkc1Blck1pbnV0ZSI6MH0sIndhdGNobGlzdHMiOnsibWF4UnVsZXMiOjB9LCJhZG1pblRva2VuIjoiYWRtaW4ifQ==
immutable: true
kind: Secret
metadata:
  labels:
    app.kubernetes.io/component: index
    app.kubernetes.io/instance: acme
    app.kubernetes.io/managed-by: scanner-operator
    app.kubernetes.io/name: scanner
  name: acme-index-82433a432cd71ec1
  namespace: tenant
  ownerReferences:
  - apiVersion: scanner-operator.io/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: ScannerNetworkSet
    name: acme
    uid: set-uid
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
    uid: set-uid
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
        scanner-operator.io/config-digest: 82433a432cd71ec1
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
        image: registry.example/own:2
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
          limits: {}
          requests:
            cpu: "2"
            memory: 4Gi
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
        - mountPath: /etc/scanner/labels
          name: labels
          readOnly: true
      enableServiceLinks: false
      securityContext:
        fsGroupChangePolicy: OnRootMismatch
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      volumes:
      - name: config
        secret:
          secretName: acme-index-82433a432cd71ec1
      - name: data
        persistentVolumeClaim:
          claimName: acme-index
      - configMap:
          name: lists
        name: sanctions
      - configMap:
          name: tags
        name: labels
