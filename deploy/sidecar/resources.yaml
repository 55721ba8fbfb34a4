apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: sparkwatch-state}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: 2Gi}}
---
apiVersion: v1
kind: Service
metadata: {name: sparkwatch}
spec:
  selector: {sparkwatch: sidecar}
  ports:
    - {name: http, port: 18090, targetPort: sparkwatch}
