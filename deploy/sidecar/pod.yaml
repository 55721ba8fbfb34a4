apiVersion: apps/v1
kind: Deployment
metadata:
  name: any
  resourceVersion: null # so that a saved copy can be applied more than once
spec:
  template:
    metadata:
      labels: {sparkwatch: sidecar}
    spec:
      # EDIT: the state is writable only if the pod has an fsGroup. If it has none, give it the group that Spark's
      # files already have, since Kubernetes hands the pod's writable volumes over to it.
      # securityContext: {fsGroup: 185, fsGroupChangePolicy: OnRootMismatch}

      # A rollout's new pod starts on the old one's node, where both can mount the state. Its daemon takes over as soon
      # as the old one stops.
      affinity:
        podAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - topologyKey: kubernetes.io/hostname
              labelSelector: {matchLabels: {sparkwatch: sidecar}}
      volumes:
        - {name: sparkwatch-config, configMap: {name: sparkwatch}}
        - {name: sparkwatch-state, persistentVolumeClaim: {claimName: sparkwatch-state}}
        - {name: sparkwatch-tmp, emptyDir: {}}
