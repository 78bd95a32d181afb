# See docs/guides/deployment.md. The Secret `comity` must have the key `api-key`.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: comity
  labels: {app.kubernetes.io/name: comity}
spec:
  replicas: 2
  selector:
    matchLabels: {app.kubernetes.io/name: comity}
  strategy:
    rollingUpdate: {maxSurge: 1, maxUnavailable: 0}
  template:
    metadata:
      labels: {app.kubernetes.io/name: comity}
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      automountServiceAccountToken: false
      # Service links would add COMITY_* variables, which the server reads as options.
      enableServiceLinks: false
      # Longer than COMITY_SHUTDOWN_DELAY plus COMITY_SHUTDOWN_TIMEOUT.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app.kubernetes.io/name: comity}
      containers:
        - name: comity
          image: registry.example/comity:1 # Replace it with the image that you pushed.
          ports:
            - {name: http, containerPort: 8080}
          env:
            - name: COMITY_API_KEY
              valueFrom:
                secretKeyRef: {name: comity, key: api-key}
            # The default is one thread per core of the node, whatever the limit.
            - name: COMITY_THREADS
              valueFrom:
                resourceFieldRef: {resource: limits.cpu}
            - {name: COMITY_LOG_FORMAT, value: json}
            # Requests still arrive after SIGTERM, until every node has removed the endpoint.
            - {name: COMITY_SHUTDOWN_DELAY, value: "10"}
            - {name: COMITY_SHUTDOWN_TIMEOUT, value: "10"}
          resources:
            requests: {cpu: "2", memory: 1536Mi}
            limits: {cpu: "2", memory: 1536Mi}
          startupProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 1
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /ready, port: http}
            periodSeconds: 5
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /live, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: v1
kind: Service
metadata:
  name: comity
  labels: {app.kubernetes.io/name: comity}
spec:
  selector: {app.kubernetes.io/name: comity}
  ports:
    - {name: http, port: 8080, targetPort: http}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: comity
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: comity}
---
# The server opens no connection, so no egress is allowed.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: comity
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/name: comity}
  policyTypes: [Egress]
