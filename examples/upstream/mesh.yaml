apiVersion: install.istio.io/v1alpha1
kind: IstioOperator
metadata:
  name: mesh
  namespace: istio-system
spec:
  hub: docker.io/istio
  tag: 1.22.8
  meshConfig:
    defaultConfig:
      tracing:
        zipkin: {address: zipkin.tracing}
  values:
    pilot:
      autoscaleEnabled: false
      cpu: {targetAverageUtilization: 60}
