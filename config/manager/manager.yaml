apiVersion: apps/v1
kind: Deployment
metadata:
  name: scanner-operator
  namespace: scanner-system
  labels:
    app.kubernetes.io/name: scanner-operator
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: scanner-operator
  template:
    metadata:
      labels:
        app.kubernetes.io/name: scanner-operator
    spec:
      serviceAccountName: scanner-operator
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: ghcr.io/scanner-operator/operator:0.2.0
          imagePullPolicy: IfNotPresent
          args:
            # Two operators that ran at once would undo each other's writes.
            - --lease=$(POD_NAMESPACE)/scanner-operator
          env:
            - name: POD_NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
          ports:
            - {name: health, containerPort: 8081}
            - {name: metrics, containerPort: 9090}
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            timeoutSeconds: 3
            failureThreshold: 6
          resources:
            requests: {cpu: 20m, memory: 64Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
