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
  networks:
  - name: base
    rpc:
    - url: https://rpc.example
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
    scanner-operator.io/needs-digest: 36ceba32757d8f78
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
        image: registry.example/scanner:1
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
      storage: 73Gi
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
        image: registry.example/scanner:1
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
            cpu: 100m
            memory: 256Mi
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
      enableServiceLinks: false
      securityContext:
        fsGroup: 65532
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
