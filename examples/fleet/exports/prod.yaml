# A made-up export, cut down: somebody has scaled the gateway to 5 in the console.
apiVersion: v1
kind: List
items:
  - apiVersion: install.istio.io/v1alpha1
    kind: IstioOperator
    metadata:
      name: private-data-plane
      namespace: istio-system
    spec:
      profile: empty
      tag: 1.18.7-r3
      components:
        egressGateways:
          - name: istio-egressgateway
            enabled: true
            k8s:
              replicaCount: 3
      values:
        gateways:
          istio-egressgateway:
            autoscaleEnabled: false
  - apiVersion: apps/v1
    kind: Deployment
    metadata:
      name: istio-egressgateway
      namespace: istio-system
      managedFields:
        - {manager: console, fieldsV1: {'f:spec': {'f:replicas': {}}}}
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
                limits: {cpu: "2", memory: 1Gi}
                requests: {cpu: 100m, memory: 128Mi}
