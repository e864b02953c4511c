# A made-up export, cut down: somebody has scaled the gateway to 5 and raised its memory limit in the console.
apiVersion: v1
kind: List
items:
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: istio-egressgateway
      namespace: istio-system
    spec:
      replicas: 5
      strategy:
        type: RollingUpdate
        rollingUpdate: {maxSurge: 100%, maxUnavailable: 25%}
      template:
        spec:
          containers:
            - name: istio-proxy
              image: docker.io/istio/proxyv2:1.18.7-r3
              resources:
                limits: {cpu: "2", memory: 2Gi}
                requests: {cpu: 100m, memory: 128Mi}
