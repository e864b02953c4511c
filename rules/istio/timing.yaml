# The values that a proxy gets only when its pod is made, although istiod reloads them. Each counts with all below it.
# `tables/` has the values that istiod's injection templates read, and those count too.

# "Changes to ProxyConfig require workload restarts" (istio.io/latest/docs/reference/config/istio.mesh.v1alpha1).
- meshConfig.defaultConfig
# The injector writes these into the pod (`pkg/kube/inject/webhook.go` and `files/injection-template.yaml`).
- meshConfig.enablePrometheusMerge
- meshConfig.proxyInboundListenPort
- meshConfig.proxyListenPort
- meshConfig.trustDomain
- sidecarInjectorWebhook
