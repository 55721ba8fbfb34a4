apiVersion: v2
name: sparkwatch
description: Finds skew, spill and fan-out in Spark event logs, and alerts while the job runs
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.29.0-0' # for the pod-index label, and a Job's retries for each index
