# A simulated Ethereum and a simulated sanctions list, so that the demo needs no internet.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: devnet
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: devnet}
  template:
    metadata:
      labels: {app.kubernetes.io/name: devnet}
    spec:
      automountServiceAccountToken: false
      containers:
        - name: devnet
          image: localhost/devnet:local
          imagePullPolicy: Never
          args: [--listen, ":8545"]
          readinessProbe:
            httpGet: {path: /, port: 8545}
            periodSeconds: 1
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
            readOnlyRootFilesystem: true
            runAsNonRoot: true
            seccompProfile: {type: RuntimeDefault}
---
apiVersion: v1
kind: Service
metadata:
  name: devnet
spec:
  selector: {app.kubernetes.io/name: devnet}
  ports:
    - port: 8545
