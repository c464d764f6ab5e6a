apiVersion: apps/v1
kind: Deployment
metadata:
  name: enetd
spec:
  # No `replicas`: the autoscaler owns that number.
  strategy:
    rollingUpdate:
      maxUnavailable: 0
  selector:
    matchLabels:
      app.kubernetes.io/name: enetd
  template:
    spec:
      # Covers the pause before SIGTERM, and then enetd's drain.
      terminationGracePeriodSeconds: 45
      automountServiceAccountToken: false
      # These would add variables named ENETD_*, the prefix of enetd's own settings.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: enetd
          image: enetd:0.1.0
          ports:
            - name: http
              containerPort: 8080
          env:
            - name: ENETD_LOG_FORMAT
              value: json
            - name: ENETD_API_KEY
              valueFrom:
                secretKeyRef:
                  name: enetd
                  key: api-key
          # enetd sizes its workers and its memory budget by the limits.
          resources:
            requests:
              cpu: "2"
              memory: 4Gi
            limits:
              cpu: "2"
              memory: 4Gi
          readinessProbe:
            httpGet:
              path: /readyz
              port: http
            periodSeconds: 3
            timeoutSeconds: 3
          # A probe waits its turn when all connections are taken, which can last as long as a
          # job's deadline of 5 minutes. Such a pod should leave the Service, not be restarted.
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 30
            timeoutSeconds: 15
            failureThreshold: 12
          lifecycle:
            # Lets the Service stop sending requests before enetd starts to refuse them.
            preStop:
              sleep:
                seconds: 5
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
