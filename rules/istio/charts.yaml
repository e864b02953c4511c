# What is known of Istio's charts by reading them. `tables/` has what a script can tell.
# `since` and `until` are inclusive, and the entries that apply are merged in order.

when-unknown: "1.18"

# What each chart writes whatever the values say. `feeds.yaml` has what it takes from them.
charts:
  istiod:
    - container: discovery
    - since: "1.22"
      fixed: {tolerations: [{key: cni.istio.io/not-ready, operator: Exists}]}
  istio-ingress: &proxy
    - container: istio-proxy
  istio-egress: *proxy
  gateway: *proxy
  cni:
    - container: install-cni
      fixed:
        updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
        nodeSelector: {kubernetes.io/os: linux}
        tolerations: &everywhere
          - {effect: NoSchedule, operator: Exists}
          - {key: CriticalAddonsOnly, operator: Exists}
          - {effect: NoExecute, operator: Exists}
  ztunnel:
    - container: istio-proxy
      fixed:
        updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
        tolerations: *everywhere
    - since: "1.19"
      fixed: {nodeSelector: {kubernetes.io/os: linux}}
    - since: "1.26"
      fixed: {updateStrategy: {type: RollingUpdate}}

# The values that choose a bundle. Its name in `tables/bundles.tsv` is the prefix and the value. For each
# prefix, the first value that is set counts.
choices:
  - {prefix: '', since: "1.21", path: profile}
  - {prefix: '', since: "1.25", path: global.profile}
  - {prefix: compatibility-version-, since: "1.21", path: compatibilityVersion}
  - {prefix: platform-, since: "1.25", path: platform}
  - {prefix: platform-, since: "1.24", path: global.platform}
