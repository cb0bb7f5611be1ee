# This manifest runs a dispatcher and its workers. docs/operations.md says how to make the image and the secret.

apiVersion: v1
kind: Service
metadata:
  name: tarry
spec:
  selector:
    app.kubernetes.io/name: tarry
    app.kubernetes.io/component: dispatcher
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
    - {name: http, port: 5050, targetPort: http}
---
# The broker has its own Service, so that exposing the clients' Service does not expose the broker.
apiVersion: v1
kind: Service
metadata:
  name: tarry-broker
spec:
  selector:
    app.kubernetes.io/name: tarry
    app.kubernetes.io/component: dispatcher
  ports:
    - {name: nats, port: 4222, targetPort: nats}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tarry-dispatcher
spec:
  # This pod runs the broker. Several dispatchers need an outside broker, named by --nats.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: tarry
      app.kubernetes.io/component: dispatcher
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tarry
        app.kubernetes.io/component: dispatcher
    spec:
      terminationGracePeriodSeconds: 45 # more than preStop and --drain-timeout together
      automountServiceAccountToken: false
      # Service links would set TARRY_* variables, which Tarry would read as settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tarry
          image: example.com/tarry:VERSION
          args:
            - serve
            - --api-keys=/etc/tarry/keys.yaml
            - --nats-listen=:4222
            - --metrics=:9464
            # A local engine lets a new dispatcher become ready while the workers are still connected to the old one.
            - --model=google-t5/t5-small
            - --slots=1 # the number of cores for that engine
          env:
            - name: TARRY_NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: tarry, key: nats-token}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 5050}
            - {name: nats, containerPort: 4222}
            - {name: metrics, containerPort: 9464}
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /health, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            preStop:
              sleep: {seconds: 5} # gives the Service time to stop sending new connections
          resources:
            requests: {cpu: 2, memory: 512Mi}
            limits: {memory: 2Gi} # enough for a full queue
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/tarry, readOnly: true}
            - {name: tmp, mountPath: /tmp} # the broker needs a writable folder
      volumes:
        - name: keys
          secret:
            secretName: tarry
            defaultMode: 288 # 0440
            items: [{key: keys.yaml, path: keys.yaml}]
        - name: tmp
          emptyDir: {}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tarry-worker
spec:
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: tarry
      app.kubernetes.io/component: worker
  template:
    metadata:
      labels:
        app.kubernetes.io/name: tarry
        app.kubernetes.io/component: worker
    spec:
      terminationGracePeriodSeconds: 45 # more than --drain-timeout
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: tarry
          image: example.com/tarry:VERSION
          args:
            - worker
            - --nats=nats://tarry-broker:4222
            - --metrics=:9464
            - --slots=2 # matches the CPU request below
          env:
            - name: TARRY_NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: tarry, key: nats-token}
          ports:
            - {name: metrics, containerPort: 9464}
          resources:
            requests: {cpu: 2, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
