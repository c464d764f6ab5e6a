apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: enetd
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: enetd
