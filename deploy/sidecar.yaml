# Skidway beside an application that writes log files. It needs Kubernetes 1.29 or later.
apiVersion: v1
kind: ConfigMap
metadata:
  name: skidway
data:
  skidway.yaml: |
    metrics: { listen: '0.0.0.0:7422' }
    sources:
      app: { type: file, paths: ['/var/log/app/*.log'] }
    forwarders:
      archive:
        sources: [app]
        appenders:
          main:
            type: file
            fileName: /archive/out/app.log
            filePattern: '/archive/out/app-%d{yyyy-MM-dd}-%i.log.gz'
            sizeTrigger: 50MB
            maxTotalSize: 8GB
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: app
spec:
  serviceName: app
  selector:
    matchLabels: { app: app }
  template:
    metadata:
      labels: { app: app }
    spec:
      terminationGracePeriodSeconds: 60
      securityContext: { fsGroup: 1000, fsGroupChangePolicy: OnRootMismatch }
      # An init container that keeps running is stopped after the application, so its last lines are forwarded.
      initContainers:
        - name: skidway
          image: your-registry/skidway # built from the Dockerfile
          restartPolicy: Always
          # The state shares the output's volume, so that neither outlives the other.
          args: [run, --config, /etc/skidway/skidway.yaml, --state-dir, /archive/state, --watch-config]
          ports: [{ name: metrics, containerPort: 7422 }]
          livenessProbe:
            httpGet: { path: '/healthz?live', port: metrics }
            timeoutSeconds: 6
            # It listens only once it has started, and a start can include recovery.
            failureThreshold: 12
          resources:
            requests: { cpu: 100m, memory: 128Mi }
            limits: { memory: 512Mi }
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: { drop: [ALL] }
          volumeMounts:
            - { name: config, mountPath: /etc/skidway }
            - { name: logs, mountPath: /var/log/app, readOnly: true }
            - { name: archive, mountPath: /archive }
      containers:
        - name: app
          image: your-application
          volumeMounts:
            - { name: logs, mountPath: /var/log/app }
      volumes:
        - { name: config, configMap: { name: skidway } }
        - { name: logs, emptyDir: {} }
  volumeClaimTemplates:
    - metadata: { name: archive }
      spec:
        accessModes: [ReadWriteOnce]
        resources: { requests: { storage: 10Gi } }
