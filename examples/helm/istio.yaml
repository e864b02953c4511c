apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: istio, namespace: istio-system}
spec:
  type: oci
  url: oci://ghcr.io/istio/release/charts
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: istiod, namespace: istio-system}
spec:
  interval: 1h
  chart:
    spec:
      chart: istiod
      version: 1.27.9
      sourceRef: {kind: HelmRepository, name: istio}
  values:
    global:
      proxy:
        accessLogFile: /dev/stdout
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: edge, namespace: istio-system}
spec:
  interval: 1h
  chart:
    spec:
      chart: gateway
      version: 1.27.9
      sourceRef: {kind: HelmRepository, name: istio}
  values:
    podDisruptionBudget:
      maxUnavailable: 1
