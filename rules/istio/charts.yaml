# What upstream Istio's charts and profiles give a workload before an IstioOperator says anything.
# Only what reaches a modelled field is listed. `since` and `until` are inclusive; entries that
# apply are merged in order.

# Each minor in this range is modelled as itself, and one outside it as the nearest.
oldest: "1.8"
newest: "1.31"
when-unknown: "1.18"

defaults:
  - values:
      global:
        istioNamespace: istio-system
        pilotCertProvider: istiod
        jwtPolicy: third-party-jwt
        istiod: {enableAnalysis: false}
        defaultPodDisruptionBudget: {enabled: true}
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
          ports:
            - &status {name: status-port, port: 15021, targetPort: 15021}
            - &http {name: http2, port: 80, targetPort: 8080}
            - &https {name: https, port: 443, targetPort: 8443}
          resources: &gateway-resources
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: 2000m, memory: 1024Mi}
        istio-egressgateway:
          <<: *deployment
          labels: {app: istio-egressgateway, istio: egressgateway}
          ports: [*http, *https]
          resources: *gateway-resources
      cni:
        chained: true
        logLevel: debug
        cniConfDir: /etc/cni/net.d
        repair:
          enabled: true
          labelPods: true
          deletePods: true
          initContainerName: istio-validation
          brokenPodLabelKey: cni.istio.io/uninitialized
          brokenPodLabelValue: "true"
  - until: "1.9"
    values:
      gateways:
        istio-ingressgateway: {ports: [*status, *http, *https, &tls {name: tls, port: 15443, targetPort: 15443}]}
        istio-egressgateway: {ports: [*http, *https, *tls]}
  - since: "1.9"
    until: "1.9"
    values: {gateways: {istio-ingressgateway: &with-istiod {ports: [*status, *http, *https, {name: tcp-istiod, port: 15012, targetPort: 15012}, *tls]}}}
  - {until: "1.12", values: {global: {arch: {amd64: 2, ppc64le: 2, s390x: 2}}}}
  - {until: "1.11", values: {telemetry: {v2: {enabled: true}}}}
  - until: "1.8"
    values: {gateways: {istio-ingressgateway: {env: {ISTIO_META_ROUTER_MODE: sni-dnat}}, istio-egressgateway: {env: {ISTIO_META_ROUTER_MODE: sni-dnat}}}}
  - since: "1.9"
    until: "1.11"
    values: {gateways: {istio-ingressgateway: &router {env: {ISTIO_META_ROUTER_MODE: standard}}, istio-egressgateway: *router}}
  - {since: "1.10", values: {meshConfig: {trustDomain: cluster.local}}}
  - {since: "1.12", values: {cni: {resources: {requests: {cpu: 100m, memory: 100Mi}}}}}
  - since: "1.18"
    values:
      cni: {repair: {labelPods: false}}
      ztunnel: {resources: {requests: {cpu: 500m, memory: 2048Mi}}, istioNamespace: istio-system}
  - {since: "1.21", values: {cni: {repair: {deletePods: false, repairPods: true}}, ztunnel: {logLevel: info}}}
  - {since: "1.22", values: {ztunnel: {resources: {requests: {cpu: 200m, memory: 512Mi}}}}}
  - {since: "1.23", values: {ztunnel: {terminationGracePeriodSeconds: 30}}}
  - {since: "1.24", values: {cni: {global: {defaultResources: {requests: {cpu: 100m, memory: 100Mi}}}}}}
  - {since: "1.28", values: {global: {resourceScope: all}, ztunnel: {resourceScope: all}}}
  - {since: "1.30", values: {pilot: {taint: {name: cni.istio.io/not-ready}}}}

# What each chart writes whatever the values say. `feeds.yaml` has what it takes from them.
charts:
  pilot:
    - container: discovery
    - since: "1.22"
      fixed: {tolerations: [{key: cni.istio.io/not-ready, operator: Exists}]}
  gateway:
    - container: istio-proxy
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
  - {names: [default], until: "1.8", spec: {components: {ingressGateways: [{name: istio-ingressgateway, k8s: {service: *with-istiod}}]}}}
  - names: [minimal]
    spec: &no-ingress
      components: {ingressGateways: [{name: istio-ingressgateway, enabled: false}]}
  - names: [empty]
    spec: &nothing
      components: {pilot: {enabled: false}, ingressGateways: [{name: istio-ingressgateway, enabled: false}]}
  - {names: [external], since: "1.10", until: "1.21", spec: *nothing}
  - {names: [external], since: "1.11", until: "1.21", spec: {values: {global: {externalIstiod: true}}}}
  - {names: [remote], until: "1.14", spec: {}}
  - {names: [remote], since: "1.16", until: "1.23", spec: *nothing}
  - {names: [remote], since: "1.24", spec: {<<: *no-ingress, values: {profile: remote}}}
  - {names: [stable], since: "1.22", spec: {}}
  - names: [demo]
    spec: {components: {egressGateways: [{name: istio-egressgateway, enabled: true}]}}
  - names: [demo]
    until: "1.20"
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
  - names: [demo]
    until: "1.20"
    spec:
      components:
        ingressGateways:
          - name: istio-ingressgateway
            k8s: {service: &demo-ports {ports: [*status, *http, *https, {name: tcp, port: 31400, targetPort: 31400}, *tls]}}
  - {names: [demo], since: "1.21", spec: {values: {profile: demo}}}
  - names: [preview]
    until: "1.20"
    spec: &dns-capture
      meshConfig: {defaultConfig: {proxyMetadata: {ISTIO_META_DNS_CAPTURE: "true"}}}
  - {names: [preview], since: "1.11", until: "1.20", spec: {meshConfig: {defaultConfig: {proxyMetadata: {BOOTSTRAP_XDS_AGENT: "true"}}}}}
  - {names: [preview], since: "1.21", spec: {values: {profile: preview}}}
  - names: [openshift]
    spec: {components: {cni: {enabled: true, namespace: kube-system}}}
  - names: [openshift]
    until: "1.20"
    spec:
      values:
        cni: &multus {chained: false, cniConfDir: /etc/cni/multus/net.d, cniConfFileName: istio-cni.conf, logLevel: info}
  - {names: [openshift], since: "1.19", until: "1.20", spec: {values: &openshift {global: {platform: openshift}}}}
  - {names: [openshift], since: "1.21", until: "1.23", spec: {values: {profile: openshift}}}
  - {names: [openshift, openshift-ambient], since: "1.24", spec: {values: *openshift}}
  - names: [ambient]
    since: "1.16"
    until: "1.20"
    spec:
      meshConfig: &hbone {defaultConfig: {proxyMetadata: {ISTIO_META_ENABLE_HBONE: "true"}}}
      values: {pilot: {env: {PILOT_ENABLE_HBONE: "true"}}}
  - {names: [ambient], since: "1.16", until: "1.17", spec: {values: {pilot: {env: {PILOT_ENABLE_INBOUND_PASSTHROUGH: "false"}}}}}
  - {names: [ambient], since: "1.18", spec: *no-ingress}
  - {names: [ambient], since: "1.18", spec: {components: {cni: {enabled: true}, ztunnel: {enabled: true}}}}
  - names: [ambient]
    since: "1.18"
    until: "1.20"
    spec:
      values: &early-ambient
        cni: {logLevel: info, ambient: {enabled: true}}
        pilot:
          env:
            <<: &trusted-nodes {CA_TRUSTED_NODE_ACCOUNTS: "istio-system/ztunnel,kube-system/ztunnel"}
            ENABLE_AUTO_SNI: "true"
            PILOT_ENABLE_AMBIENT_CONTROLLERS: "true"
            PILOT_ENABLE_HBONE: "true"
            VERIFY_CERTIFICATE_AT_CLIENT: "true"
  - {names: [ambient], since: "1.21", spec: {values: {profile: ambient}}}
  - {names: [openshift-ambient], since: "1.22", spec: *no-ingress}
  - names: [openshift-ambient]
    since: "1.22"
    spec:
      components: {cni: {enabled: true, namespace: kube-system}, ztunnel: {enabled: true, namespace: kube-system}}
  - {names: [openshift-ambient], since: "1.22", until: "1.23", spec: {values: {profile: openshift-ambient}}}
  - {names: [openshift-ambient], since: "1.24", spec: {values: {profile: ambient}}}

# The values that choose a bundle. Of each kind, the first that is set counts.
choices:
  - {kind: profile, since: "1.21", path: profile}
  - {kind: profile, since: "1.25", path: global.profile}
  - {kind: compatibility, since: "1.21", path: compatibilityVersion}
  - {kind: platform, since: "1.25", path: platform}
  - {kind: platform, since: "1.24", path: global.platform}

# The values that a chart brings in when the choice of that kind is one of `names`.
bundles:
  - kind: profile
    names: [demo]
    values:
      pilot: {autoscaleEnabled: false, traceSampling: 100, resources: {requests: {cpu: 10m, memory: 100Mi}}}
      gateways:
        istio-ingressgateway: {<<: [*small, *demo-ports], autoscaleEnabled: false}
        istio-egressgateway: {<<: *small, autoscaleEnabled: false}
  - {kind: profile, names: [demo], since: "1.24", values: {cni: *small}}
  - {kind: profile, names: [preview], values: *dns-capture}
  - {kind: profile, names: [remote], since: "1.24", values: {istiodRemote: {enabled: true}}}
  - {kind: profile, names: [ambient, openshift-ambient], values: {meshConfig: *hbone, cni: {ambient: {enabled: true}}}}
  - {kind: profile, names: [ambient], until: "1.21", values: *early-ambient}
  - {kind: profile, names: [ambient, openshift-ambient], since: "1.22", values: {pilot: {env: {PILOT_ENABLE_AMBIENT: "true"}}}}
  - {kind: profile, names: [ambient, openshift-ambient], until: "1.22", values: {pilot: {env: *trusted-nodes}}}
  - {kind: profile, names: [openshift, openshift-ambient], until: "1.23", values: {<<: *openshift, cni: *multus}}
  - kind: profile
    names: [openshift-ambient]
    until: "1.23"
    values: {pilot: {env: {PILOT_ENABLE_SENDING_HBONE: "true", PILOT_ENABLE_SIDECAR_LISTENING_HBONE: "true"}}}
  - {kind: platform, names: [openshift], values: {trustedZtunnelNamespace: kube-system}}

  # `compatibilityVersion` turns off what later minors brought. Each entry is one minor's share.
  - kind: compatibility
    names: ["1.20"]
    until: "1.23"
    values:
      pilot:
        env:
          ENABLE_AUTO_SNI: "false"
          ENABLE_EXTERNAL_NAME_ALIAS: "false"
          PERSIST_OLDEST_FIRST_HEURISTIC_FOR_VIRTUAL_SERVICE_HOST_MATCHING: "true"
          VERIFY_CERTIFICATE_AT_CLIENT: "false"
  - {kind: compatibility, names: ["1.20"], since: "1.22", until: "1.23", values: &before-22 {
      pilot: {env: {ENABLE_ENHANCED_RESOURCE_SCOPING: "false", ENABLE_RESOLUTION_NONE_TARGET_PORT: "false"}},
      meshConfig: {defaultConfig: {proxyMetadata: {ISTIO_DELTA_XDS: "false"}}}}}
  - {kind: compatibility, names: ["1.21"], since: "1.22", until: "1.24", values: *before-22}
  - {kind: compatibility, names: ["1.20"], since: "1.23", until: "1.23", values: {meshConfig: {defaultConfig: {proxyMetadata: &stats {ENABLE_DELIMITED_STATS_TAG_REGEX: "false"}}}}}
  - {kind: compatibility, names: ["1.21"], since: "1.23", until: "1.24", values: &before-23 {pilot: {env: *stats}, meshConfig: {defaultConfig: {proxyMetadata: *stats}}}}
  - {kind: compatibility, names: ["1.22"], since: "1.23", until: "1.25", values: *before-23}
  - {kind: compatibility, names: ["1.22"], since: "1.23", until: "1.25", values: {meshConfig: {defaultConfig: {proxyMetadata: {ENABLE_DEFERRED_CLUSTER_CREATION: "false"}}}}}
  - kind: compatibility
    names: ["1.21"]
    since: "1.24"
    until: "1.24"
    values: &before-24
      meshConfig: {defaultConfig: {proxyMetadata: {BYPASS_OVERLOAD_MANAGER_FOR_STATIC_LISTENERS: "false", ENABLE_DEFERRED_STATS_CREATION: "false"}}}
      pilot:
        env:
          ENABLE_ENHANCED_DESTINATIONRULE_MERGE: "false"
          ENABLE_INBOUND_RETRY_POLICY: "false"
          EXCLUDE_UNSAFE_503_FROM_DEFAULT_RETRY: "false"
          PILOT_UNIFIED_SIDECAR_SCOPE: "false"
          PREFER_DESTINATIONRULE_TLS_FOR_EXTERNAL_SERVICES: "false"
  - {kind: compatibility, names: ["1.22"], since: "1.24", until: "1.25", values: *before-24}
  - {kind: compatibility, names: ["1.23"], since: "1.24", until: "1.26", values: *before-24}
  - {kind: compatibility, names: ["1.24"], since: "1.25", until: "1.27", values: {pilot: {env: {PILOT_ENABLE_IP_AUTOALLOCATE: "false"}}}}
  - {kind: compatibility, names: ["1.23"], since: "1.26", until: "1.26", values: &before-26 {ambient: {shareHostNetworkNamespace: true}}}
  - {kind: compatibility, names: ["1.24"], since: "1.26", until: "1.27", values: *before-26}
  - {kind: compatibility, names: ["1.25"], since: "1.26", values: *before-26}
  - {kind: compatibility, names: ["1.24"], since: "1.27", until: "1.27", values: &before-27 {pilot: {env: {ENABLE_NATIVE_SIDECARS: "false"}}}}
  - {kind: compatibility, names: ["1.25", "1.26"], since: "1.27", values: *before-27}
  - kind: compatibility
    names: ["1.25", "1.26", "1.27"]
    since: "1.28"
    values: {pilot: {env: {DISABLE_SHADOW_HOST_SUFFIX: "false", PILOT_SPAWN_UPSTREAM_SPAN_FOR_GATEWAY: "false"}}}
  - {kind: compatibility, names: ["1.25", "1.26", "1.27", "1.28"], since: "1.29", values: {pilot: {env: {DISABLE_TRACK_REMAINING_CB_METRICS: "false"}}}}
  - kind: compatibility
    names: ["1.25", "1.26", "1.27", "1.28", "1.29"]
    since: "1.30"
    values: {pilot: {env: {PILOT_SIDECAR_PICK_BEST_SERVICE_NAMESPACE: "false"}}}
  - kind: compatibility
    names: ["1.25", "1.26", "1.27", "1.28", "1.29", "1.30"]
    since: "1.31"
    values: {pilot: {env: {PILOT_AUTO_SEND_UNHEALTHY_ENDPOINTS: "false", PILOT_ENABLE_STRICT_GATEWAY_MERGING: "false"}}}
  - {kind: compatibility, names: ["1.30"], since: "1.31", values: {pilot: {env: {PILOT_SPAWN_UPSTREAM_SPAN_FOR_GATEWAY: "false"}}}}

# Settings under `spec` that are still accepted, and that no chart reads from this version on.
retired:
  - {since: "1.19", paths: [values.pilot.enableProtocolSniffingForInbound, values.pilot.enableProtocolSniffingForOutbound]}
  - {since: "1.22", paths: [values.global.jwtPolicy]}
  - {since: "1.24", paths: [values.global.proxy.enableCoreDump]}
  - {since: "1.26", paths: [components.istiodRemote.enabled]}
