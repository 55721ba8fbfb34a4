# Adds sparkwatch to a History Server's Deployment. Change the lines marked EDIT in this folder; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: spark # EDIT: the History Server's
images:
  - {name: sparkwatch, newName: sparkwatch, newTag: 0.1.0} # EDIT: where you pushed the image
resources:
  - history-server.yaml # its Deployment, which you save here
  - resources.yaml
  # - pod-monitor.yaml # EDIT: uncomment if you have the Prometheus Operator
configMapGenerator:
  - {name: sparkwatch, files: [sparkwatch.yaml]}
patches:
  - {path: container.yaml, target: {kind: Deployment}}
  - {path: pod.yaml, target: {kind: Deployment}}
