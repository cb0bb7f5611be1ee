# A dispatcher and its workers. docs/operations.md says how to make the image and the secret.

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
# This is apart so that opening the other to the world does not open the broker.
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
  replicas: 1 # it holds the broker; several need an outside one, and --nats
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
      enableServiceLinks: false # they are TARRY_* variables, which Tarry takes for settings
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
            # With an engine of its own, a new dispatcher is ready while the workers are still with the old.
            - --model=google-t5/t5-small
            - --slots=1 # cores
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
              sleep: {seconds: 5} # for the Service to stop sending new connections
          resources:
            requests: {cpu: 2, memory: 512Mi}
            limits: {memory: 2Gi} # for a full queue
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/tarry, readOnly: true}
            - {name: tmp, mountPath: /tmp} # the broker needs a folder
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
            - --slots=2 # the cores that it requests
          env:
            - name: TARRY_NATS_TOKEN
              valueFrom:
                secretKeyRef: {name: tarry, key: nats-token}
          resources:
            requests: {cpu: 2, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
