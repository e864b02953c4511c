apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata:
  name: mesh
  namespace: istio-system
spec:
  tag: 1.23.6
  meshConfig:
    accessLogFile: /dev/stderr
    defaultConfig: {concurrency: 4}
  components:
    pilot:
      k8s:
        priorityClassName: high
        hpaSpec: {minReplicas: 2}
    ingressGateways:
      - name: istio-ingressgateway
        enabled: true
        k8s:
          serviceAnnotations: {example.com/balancer: internal}
          strategy:
            rollingUpdate: {maxUnavailable: 0}
