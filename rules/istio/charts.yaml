# What upstream Istio's charts and profiles give a workload before an IstioOperator says anything.
# Only what reaches a modelled field is listed. `since` and `until` are inclusive; entries that
# apply are merged in order.

# The versions that were examined. Any other is modelled as the nearest one below it.
examined: ["1.8", "1.13", "1.15", "1.18", "1.23", "1.28"]
when-unknown: "1.18"

defaults:
  - values:
      global:
        istioNamespace: istio-system
        pilotCertProvider: istiod
        jwtPolicy: third-party-jwt
        istiod: {enableAnalysis: false}
        defaultResources: {requests: {cpu: 10m}}
      pilot:
        <<: &deployment
          autoscaleEnabled: true
          autoscaleMin: 1
          autoscaleMax: 5
          rollingMaxSurge: 100%
          rollingMaxUnavailable: 25%
        replicaCount: 1
        resources: {requests: {cpu: 500m, memory: 2048Mi}}
        traceSampling: 1
        enableProtocolSniffingForInbound: true
        enableProtocolSniffingForOutbound: true
      gateways:
        istio-ingressgateway:
          <<: *deployment
          labels: {app: istio-ingressgateway, istio: ingressgateway}
          resources: &gateway-resources
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: 2000m, memory: 1024Mi}
        istio-egressgateway:
          <<: *deployment
          labels: {app: istio-egressgateway, istio: egressgateway}
          resources: *gateway-resources
      cni:
        chained: true
        cniConfDir: /etc/cni/net.d
        repair:
          enabled: true
          labelPods: true
          deletePods: true
          initContainerName: istio-validation
          brokenPodLabelKey: cni.istio.io/uninitialized
          brokenPodLabelValue: "true"
  - until: "1.8"
    values:
      global: {arch: {amd64: 2, ppc64le: 2, s390x: 2}}
      telemetry: {v2: {enabled: true}}
  - since: "1.13"
    values:
      meshConfig: {trustDomain: cluster.local}
      cni: {resources: {requests: {cpu: 100m, memory: 100Mi}}}
  - since: "1.18"
    values:
      cni: {logLevel: debug, repair: {labelPods: false}}
      ztunnel: {resources: {requests: {cpu: 500m, memory: 2048Mi}}}
  - since: "1.23"
    values:
      ztunnel:
        resources: {requests: {cpu: 200m, memory: 512Mi}}
        istioNamespace: istio-system
        logLevel: info
        terminationGracePeriodSeconds: 30
  - since: "1.28"
    values:
      global: {resourceScope: all}
      ztunnel: {resourceScope: all}

# What each chart writes whatever the values say, and which values it copies to which field.
# A path that starts with a dot is read under the component's own values.
charts:
  pilot:
    - container: discovery
      copies:
        strategy.rollingUpdate.maxSurge: .rollingMaxSurge
        strategy.rollingUpdate.maxUnavailable: .rollingMaxUnavailable
    - since: "1.13"
      copies: {nodeSelector: .nodeSelector, affinity: .affinity, tolerations: .tolerations}
    - since: "1.23"
      fixed: {tolerations: [{key: cni.istio.io/not-ready, operator: Exists}]}
  gateway:
    - container: istio-proxy
      copies:
        strategy.rollingUpdate.maxSurge: .rollingMaxSurge
        strategy.rollingUpdate.maxUnavailable: .rollingMaxUnavailable
        tolerations: .tolerations
  cni:
    - container: install-cni
      fixed:
        updateStrategy: {type: RollingUpdate, rollingUpdate: {maxUnavailable: 1}}
        nodeSelector: {kubernetes.io/os: linux}
        tolerations: &everywhere
          - {effect: NoSchedule, operator: Exists}
          - {key: CriticalAddonsOnly, operator: Exists}
          - {effect: NoExecute, operator: Exists}
    - since: "1.18"
      copies: {affinity: .affinity}
    - since: "1.18"
      until: "1.23"
      copies: {updateStrategy.rollingUpdate.maxUnavailable: .rollingMaxUnavailable}
    - since: "1.28"
      copies: {updateStrategy: .updateStrategy, tolerations: .tolerations}
  ztunnel:
    - container: istio-proxy
      fixed:
        updateStrategy: {rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
        tolerations: *everywhere
    - since: "1.23"
      fixed: {nodeSelector: {kubernetes.io/os: linux}}
      copies: {nodeSelector: .nodeSelector, affinity: .affinity}
    - since: "1.28"
      fixed: {updateStrategy: {type: RollingUpdate}}
      copies: {updateStrategy: .updateStrategy, tolerations: .tolerations}

# `spec.profile`. Each lies on top of `default`.
profiles:
  - names: [default]
    spec:
      components:
        pilot: {enabled: true}
        ingressGateways: [{name: istio-ingressgateway, enabled: true}]
        egressGateways: [{name: istio-egressgateway, enabled: false}]
  - names: [default]
    until: "1.8"
    spec:
      components:
        pilot: {k8s: {strategy: &rollout {rollingUpdate: {maxSurge: 100%, maxUnavailable: 25%}}}}
        ingressGateways:
          - name: istio-ingressgateway
            k8s: &gateway-1-8
              env: [{name: ISTIO_META_ROUTER_MODE, value: standard}]
              hpaSpec: {minReplicas: 1, maxReplicas: 5}
              resources: *gateway-resources
              strategy: *rollout
        egressGateways: [{name: istio-egressgateway, k8s: *gateway-1-8}]
  - names: [minimal]
    spec: &no-ingress
      components: {ingressGateways: [{name: istio-ingressgateway, enabled: false}]}
  - names: [empty]
    spec: &nothing
      components: {pilot: {enabled: false}, ingressGateways: [{name: istio-ingressgateway, enabled: false}]}
  - {names: [external], since: "1.13", until: "1.18", spec: *nothing}
  - {names: [remote], since: "1.18", until: "1.23", spec: *nothing}
  - {names: [remote], since: "1.28", spec: {<<: *no-ingress, values: {profile: remote}}}
  - names: [demo]
    spec: {components: {egressGateways: [{name: istio-egressgateway, enabled: true}]}}
  - names: [demo]
    until: "1.18"
    spec:
      components:
        pilot:
          k8s:
            env: [{name: PILOT_TRACE_SAMPLING, value: "100"}]
            resources: {requests: {cpu: 10m, memory: 100Mi}}
        ingressGateways: [{name: istio-ingressgateway, k8s: &small {resources: {requests: {cpu: 10m, memory: 40Mi}}}}]
        egressGateways: [{name: istio-egressgateway, k8s: *small}]
      values:
        pilot: {autoscaleEnabled: false}
        gateways:
          istio-ingressgateway: {autoscaleEnabled: false}
          istio-egressgateway: {autoscaleEnabled: false}
  - {names: [demo], since: "1.23", spec: {values: {profile: demo}}}
  - names: [preview]
    until: "1.18"
    spec: &dns-capture
      meshConfig: {defaultConfig: {proxyMetadata: {ISTIO_META_DNS_CAPTURE: "true"}}}
  - names: [preview]
    since: "1.13"
    until: "1.18"
    spec: {meshConfig: {defaultConfig: {proxyMetadata: {BOOTSTRAP_XDS_AGENT: "true"}}}}
  - {names: [preview], since: "1.23", spec: {values: {profile: preview}}}
  - names: [openshift]
    spec: {components: {cni: {enabled: true, namespace: kube-system}}}
  - names: [openshift]
    until: "1.18"
    spec:
      values:
        cni: {chained: false, cniConfDir: /etc/cni/multus/net.d, cniConfFileName: istio-cni.conf, logLevel: info}
  - {names: [ambient], since: "1.18", spec: *no-ingress}
  - {names: [ambient], since: "1.18", spec: {components: {cni: {enabled: true}, ztunnel: {enabled: true}}}}
  - names: [ambient]
    since: "1.18"
    until: "1.18"
    spec:
      meshConfig: &hbone {defaultConfig: {proxyMetadata: {ISTIO_META_ENABLE_HBONE: "true"}}}
      values:
        cni: {logLevel: info, ambient: {enabled: true}}
        pilot:
          env:
            CA_TRUSTED_NODE_ACCOUNTS: istio-system/ztunnel,kube-system/ztunnel
            ENABLE_AUTO_SNI: "true"
            PILOT_ENABLE_AMBIENT_CONTROLLERS: "true"
            PILOT_ENABLE_HBONE: "true"
            VERIFY_CERTIFICATE_AT_CLIENT: "true"
  - {names: [ambient, openshift-ambient], since: "1.23", spec: {<<: *no-ingress, values: {profile: ambient}}}
  - names: [openshift-ambient]
    since: "1.23"
    spec:
      components: {cni: {enabled: true, namespace: kube-system}, ztunnel: {enabled: true, namespace: kube-system}}
  - {names: [openshift], since: "1.23", until: "1.23", spec: {values: {profile: openshift}}}
  - {names: [openshift-ambient], since: "1.23", until: "1.23", spec: {values: {profile: openshift-ambient}}}
  - {names: [openshift, openshift-ambient], since: "1.28", spec: {values: {global: {platform: openshift}}}}

# Values that a chart brings in when one of the values under `when` is one of `names`.
bundles:
  - when: &profile [profile, global.profile]
    names: [demo]
    since: "1.23"
    values:
      pilot: {autoscaleEnabled: false, traceSampling: 100, resources: {requests: {cpu: 10m, memory: 100Mi}}}
      gateways:
        istio-ingressgateway: {<<: *small, autoscaleEnabled: false}
        istio-egressgateway: {<<: *small, autoscaleEnabled: false}
  - {when: *profile, names: [demo], since: "1.28", values: {cni: *small}}
  - {when: *profile, names: [preview], since: "1.23", values: *dns-capture}
  - {when: *profile, names: [remote], since: "1.28", values: {istiodRemote: {enabled: true}}}
  - when: *profile
    names: [ambient, openshift-ambient]
    since: "1.23"
    values: {meshConfig: *hbone, pilot: {env: {PILOT_ENABLE_AMBIENT: "true"}}, cni: {ambient: {enabled: true}}}
  - when: *profile
    names: [openshift, openshift-ambient]
    since: "1.23"
    until: "1.23"
    values: {global: {platform: openshift}}
  - when: *profile
    names: [openshift-ambient]
    since: "1.23"
    until: "1.23"
    values: {pilot: {env: {PILOT_ENABLE_SENDING_HBONE: "true", PILOT_ENABLE_SIDECAR_LISTENING_HBONE: "true"}}}
  - when: &compatibility [compatibilityVersion]
    names: ["1.20"]
    since: "1.23"
    until: "1.23"
    values:
      pilot:
        env:
          ENABLE_AUTO_SNI: "false"
          ENABLE_EXTERNAL_NAME_ALIAS: "false"
          PERSIST_OLDEST_FIRST_HEURISTIC_FOR_VIRTUAL_SERVICE_HOST_MATCHING: "true"
          VERIFY_CERTIFICATE_AT_CLIENT: "false"
  - when: *compatibility
    names: ["1.20", "1.21"]
    since: "1.23"
    until: "1.23"
    values:
      pilot: {env: {ENABLE_ENHANCED_RESOURCE_SCOPING: "false", ENABLE_RESOLUTION_NONE_TARGET_PORT: "false"}}
      meshConfig: {defaultConfig: {proxyMetadata: {ISTIO_DELTA_XDS: "false", ENABLE_DELIMITED_STATS_TAG_REGEX: "false"}}}
  - when: *compatibility
    names: ["1.21", "1.22"]
    since: "1.23"
    until: "1.23"
    values: {pilot: {env: {ENABLE_DELIMITED_STATS_TAG_REGEX: "false"}}}
  - when: *compatibility
    names: ["1.22"]
    since: "1.23"
    until: "1.23"
    values:
      meshConfig:
        defaultConfig: {proxyMetadata: {ENABLE_DEFERRED_CLUSTER_CREATION: "false", ENABLE_DELIMITED_STATS_TAG_REGEX: "false"}}
  - when: *compatibility
    names: ["1.25"]
    since: "1.28"
    values: {ambient: {shareHostNetworkNamespace: true}}
  - when: *compatibility
    names: ["1.25", "1.26"]
    since: "1.28"
    values: {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}
  - when: *compatibility
    names: ["1.25", "1.26", "1.27"]
    since: "1.28"
    values: {pilot: {env: {DISABLE_SHADOW_HOST_SUFFIX: "false", PILOT_SPAWN_UPSTREAM_SPAN_FOR_GATEWAY: "false"}}}
  - when: [platform, global.platform]
    names: [openshift]
    since: "1.28"
    values: {trustedZtunnelNamespace: kube-system}
