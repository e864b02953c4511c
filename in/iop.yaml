apiVersion: install.istio.io/v1alpha1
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
          replicaCount: 2
          resources:
            limits: {cpu: 2000m, memory: 1Gi}
  values:
    gateways:
      istio-egressgateway:
        autoscaleEnabled: false
