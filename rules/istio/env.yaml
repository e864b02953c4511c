# The variables that upstream's charts give each container, in order: a later one of the same name wins.
# Those that take more than a copy are computed in src/istio/charts/env.rs.
#
#   from    the first of these values that is set. A path that starts with a dot is read under the
#           component's own values
#   value   a constant, or the fallback of `from`. With no fallback, an unset value gives no variable
#   ref     a `valueFrom`
#   when    the variable is there only if this value is set
#   each    a map of values, one variable per key

discovery:
  - {name: REVISION, from: [revision], value: default}
  - {name: JWT_POLICY, from: [global.jwtPolicy], until: "1.21"}
  - {name: PILOT_CERT_PROVIDER, from: [global.pilotCertProvider]}
  - &pod-name {name: POD_NAME, ref: {fieldRef: {fieldPath: metadata.name}}}
  - &pod-namespace {name: POD_NAMESPACE, ref: {fieldRef: {fieldPath: metadata.namespace}}}
  - &service-account {name: SERVICE_ACCOUNT, ref: {fieldRef: {fieldPath: spec.serviceAccountName}}}
  - {name: KUBECONFIG, value: /var/run/secrets/remote/config}
  - {name: EXTERNAL_ISTIOD, from: [global.externalIstiod], since: "1.23"}
  - {each: .env}
  - {name: PILOT_CRL_CONFIGMAP, from: [.crlConfigMapName], since: "1.29"}
  - {name: PILOT_ENABLE_NODE_UNTAINT_CONTROLLERS, value: "true", when: .taint.enabled, since: "1.30"}
  - {name: PILOT_NODE_UNTAINT_CONTROLLERS_TAINT_NAME, from: [.taint.name], when: .taint.enabled, since: "1.30"}
  - {name: PILOT_TRACE_SAMPLING, from: [.traceSampling]}
  - {name: PILOT_ENABLE_PROTOCOL_SNIFFING_FOR_OUTBOUND, from: [.enableProtocolSniffingForOutbound], value: "false", until: "1.18"}
  - {name: PILOT_ENABLE_PROTOCOL_SNIFFING_FOR_INBOUND, from: [.enableProtocolSniffingForInbound], value: "false", until: "1.18"}
  - {name: PILOT_CA_CERT_CONFIGMAP, from: [global.trustBundleName], since: "1.27"}
  - {name: PILOT_ENABLE_ANALYSIS, from: [global.istiod.enableAnalysis], value: "false"}
  - {name: CLUSTER_ID, from: [global.multiCluster.clusterName], value: Kubernetes}
  - {name: EXTERNAL_ISTIOD, from: [global.externalIstiod], value: "false", until: "1.9"}
  - {name: CENTRAL_ISTIOD, from: [global.centralIstiod], value: "false", until: "1.8"}
  - {name: PILOT_ENDPOINT_TELEMETRY_LABEL, from: [telemetry.v2.enabled], until: "1.8"}
  - {<<: &memory-limit {name: GOMEMLIMIT, ref: {resourceFieldRef: {resource: limits.memory}}}, since: "1.18", until: "1.28"}
  - &cpu-limit {name: GOMAXPROCS, ref: {resourceFieldRef: {resource: limits.cpu}}, since: "1.19"}
  - {name: PLATFORM, from: [global.platform], value: "", since: "1.19", until: "1.23"}
  - {name: PLATFORM, from: [global.platform, .platform], value: "", since: "1.24"}

gateway:
  - {name: JWT_POLICY, from: [global.jwtPolicy], until: "1.21"}
  - {name: PILOT_CERT_PROVIDER, from: [global.pilotCertProvider]}
  - &node-name {name: NODE_NAME, ref: {fieldRef: {fieldPath: spec.nodeName}}}
  - *pod-name
  - *pod-namespace
  - &instance-ip {name: INSTANCE_IP, ref: {fieldRef: {fieldPath: status.podIP}}}
  - {name: HOST_IP, ref: {fieldRef: {fieldPath: status.hostIP}}}
  - {<<: *cpu-limit, name: ISTIO_CPU_LIMIT, since: "1.18"}
  - *service-account
  - {name: CANONICAL_SERVICE, ref: {fieldRef: {fieldPath: "metadata.labels['service.istio.io/canonical-name']"}}, until: "1.10"}
  - {name: CANONICAL_REVISION, ref: {fieldRef: {fieldPath: "metadata.labels['service.istio.io/canonical-revision']"}}, until: "1.10"}
  - {name: ISTIO_META_MESH_ID, from: [global.meshID, global.trustDomain, meshConfig.trustDomain], until: "1.9"}
  - {name: ISTIO_META_MESH_ID, from: [global.meshID, meshConfig.trustDomain], since: "1.10"}
  - {name: TRUST_DOMAIN, from: [global.trustDomain, meshConfig.trustDomain], until: "1.9"}
  - {name: TRUST_DOMAIN, from: [meshConfig.trustDomain], since: "1.10"}
  - {name: ISTIO_META_NETWORK, from: [global.network]}
  - {each: .env}
  - {each: meshConfig.defaultConfig.proxyMetadata}
  - {name: ISTIO_META_CLUSTER_ID, from: [global.multiCluster.clusterName], value: Kubernetes}
  - {<<: *node-name, name: ISTIO_META_NODE_NAME, since: "1.17"}

# A gateway with an `injectionTemplate` gets the rest from the injector.
injected-gateway:
  - {each: .env}

install-cni:
  - {name: CNI_CONF_NAME, from: [.cniConfFileName], until: "1.22"}
  - {name: CNI_NETWORK_CONFIG, ref: {configMapKeyRef: {name: istio-cni-config, key: cni_network_config}}, until: "1.22"}
  - {name: CNI_NET_DIR, from: [.cniConfDir], value: /etc/cni/net.d, until: "1.22"}
  - {name: CHAINED_CNI_PLUGIN, from: [.chained], value: "false", until: "1.22"}
  - {<<: &repair {since: "1.11", until: "1.22"}, name: REPAIR_ENABLED, from: [.repair.enabled], value: "false"}
  - {<<: *repair, name: REPAIR_LABEL_PODS, from: [.repair.labelPods], value: "false"}
  - {<<: *repair, name: REPAIR_DELETE_PODS, from: [.repair.deletePods], value: "false"}
  - {<<: *repair, name: REPAIR_REPAIR_PODS, from: [.repair.repairPods], value: "false", since: "1.19"}
  - {<<: *repair, name: REPAIR_INIT_CONTAINER_NAME, from: [.repair.initContainerName]}
  - {<<: *repair, name: REPAIR_BROKEN_POD_LABEL_KEY, from: [.repair.brokenPodLabelKey]}
  - {<<: *repair, name: REPAIR_BROKEN_POD_LABEL_VALUE, from: [.repair.brokenPodLabelValue]}
  - {<<: *node-name, name: REPAIR_NODE_NAME, since: "1.11"}
  - {name: REPAIR_RUN_AS_DAEMON, value: "true", since: "1.11"}
  - {name: REPAIR_SIDECAR_ANNOTATION, value: sidecar.istio.io/status, since: "1.11"}
  - {<<: *node-name, since: "1.18"}
  - {name: LOG_LEVEL, from: [.logLevel], since: "1.18", until: "1.22"}
  - {name: AMBIENT_ENABLED, from: [.ambient.enabled], since: "1.18", until: "1.22"}
  - {name: AMBIENT_DNS_CAPTURE, from: [.ambient.dnsCapture], value: "false", when: .ambient.enabled, since: "1.21", until: "1.22"}
  - {<<: *memory-limit, since: "1.19"}
  - *cpu-limit
  - {<<: *pod-name, since: "1.23"}
  - {<<: *pod-namespace, since: "1.23"}
  - {each: .env, since: "1.27"}

repair-cni:
  - {<<: *node-name, name: REPAIR_NODE-NAME}
  - {name: REPAIR_LABEL-PODS, from: [.repair.labelPods], value: "false"}
  - {name: REPAIR_DELETE-PODS, from: [.repair.deletePods], value: "false"}
  - {name: REPAIR_RUN-AS-DAEMON, value: "true"}
  - {name: REPAIR_SIDECAR-ANNOTATION, value: sidecar.istio.io/status}
  - {name: REPAIR_INIT-CONTAINER-NAME, from: [.repair.initContainerName]}
  - {name: REPAIR_BROKEN-POD-LABEL-KEY, from: [.repair.brokenPodLabelKey]}
  - {name: REPAIR_BROKEN-POD-LABEL-VALUE, from: [.repair.brokenPodLabelValue]}

taint-controller:
  - {name: TAINT_RUN-AS-DAEMON, value: "true"}
  - {name: TAINT_CONFIGMAP-NAME, value: istio-cni-taint-configmap}

ztunnel:
  - {name: CLUSTER_ID, from: [.multiCluster.clusterName], value: Kubernetes, until: "1.20"}
  - {name: LOG_FORMAT, value: json, when: .logAsJson, since: "1.24"}
  - {name: NETWORK, from: [.network], since: "1.27"}
  - {name: RUST_LOG, from: [.logLevel], since: "1.21"}
  - {name: RUST_BACKTRACE, value: "1", since: "1.23"}
  - {name: ISTIO_META_CLUSTER_ID, from: [.multiCluster.clusterName], value: Kubernetes, since: "1.21"}
  - {name: INPOD_ENABLED, value: "true", since: "1.21"}
  - {name: ISTIO_META_DNS_PROXY_ADDR, value: "127.0.0.1:15053", since: "1.21", until: "1.22"}
  - {name: TERMINATION_GRACE_PERIOD_SECONDS, from: [.terminationGracePeriodSeconds], value: "0", since: "1.23"}
  - *pod-name
  - *pod-namespace
  - *node-name
  - *instance-ip
  - *service-account
  - {each: .meshConfig.defaultConfig.proxyMetadata}
  - {<<: *cpu-limit, name: ZTUNNEL_CPU_LIMIT, since: "1.27"}
  - {<<: *cpu-limit, name: ZTUNNEL_RESOURCE_CPU_LIMIT, when: .resources.limits.cpu, since: "1.31"}
  - {name: ZTUNNEL_RESOURCE_CPU_REQUEST, ref: {resourceFieldRef: {resource: requests.cpu}}, when: .resources.requests.cpu, since: "1.31"}
  - {each: .env}
  - {name: CRL_PATH, value: /var/run/secrets/istio/crl/ca-crl.pem, when: .peerCaCrl.enabled, since: "1.29"}
