apiVersion: v2
name: sparkwatch
description: Shows where Spark runs lose time and cores, and alerts while the job runs
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0' # for the pod-index label, and a Job's retries for each index
