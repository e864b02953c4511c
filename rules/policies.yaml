# How a vendor's operator differs from upstream's. Above all, which fields of an existing workload it leaves as
# they are in the cluster: its key fields.
# `since` and `until` are inclusive. Another vendor, or a new version of one, is a new entry here.
#
# Unless the user chooses, an IstioOperator gets the first policy whose `signs` it shows. With none, it gets the first.

# From Huawei Cloud's "Handling Policy of Resource Configuration Using IstioOperator" (asm_01_0092) and
# "Retaining Key Running Configurations of Istio Operator" (asm_bulletin_0015).
huawei-asm:
  title: Huawei Cloud ASM
  manual-edit: console edit
  # The annotation below is a sign too, in any spelling.
  signs:
    words: [huaweicloud]
    names: [private-data-plane]
    vendor-build: true

  # With the value 'true', the operator follows the resource entirely.
  annotation: asm.huaweicloud.com/reconcileFromIstioOperatorCR
  key-fields:
    - since: 1.8.6
      # Also when the version is unknown. The other entries then give only a warning.
      assumed: true
      kinds:
        Deployment: [replicas, strategy, nodeSelector, affinity, tolerations, resources]
        StatefulSet: [replicas, updateStrategy, nodeSelector, affinity, tolerations, resources]
        # The edition of 2024-09-20 lists DaemonSets only from 1.18.5-r1, and the older one without a
        # version. A needless finding costs less than a missed one.
        DaemonSet: [updateStrategy, nodeSelector, affinity, tolerations, resources]
        Pod: [nodeSelector, affinity, tolerations, resources]
    - {since: 1.13.9-r10, until: "1.13", kinds: {Deployment: [env]}}
    - {since: 1.15.7-r3, until: "1.15", kinds: {Deployment: [env]}}
    - {since: 1.18.7-r3, kinds: {Deployment: [env]}}
    - {since: 1.18.7-r3, workload: istio-cni-node, kinds: {DaemonSet: [env]}}

  # The vendor's charts have values that upstream's lack. These are the ones that its pages show.
  own-values:
    - gateways.*.customService
    - gateways.*.replicaCount
    - global.proxy.autoInject
    - global.remotePilotAddress

  # istiod and the gateways may have the revision in their names (asm_01_0105 and asm_faq_0054).
  revisioned-names: true

  # The next two hold only for a version with the vendor's `-rN`.

  # The documented routine unpauses the IstioOperator for each edit, and pauses it again (asm_faq_0039).
  # That it is installed paused is our inference.
  rests-paused: {since: 1.18.7-r4}

  # No operator reads the IstioOperator. The upgrade to such a version keeps what was enabled in the console, and
  # these ("Configurations Retained After Upgrading to v1.28", asm_01_0198).
  no-operator:
    since: "1.28"
    kept-settings:
      - values.pilot.env.PILOT_ENABLE_INBOUND_PASSTHROUGH
      - values.telemetry.enabled
      - values.global.proxy.holdApplicationUntilProxyStarts
      - components.egressGateways.k8s.readinessProbe.initialDelaySeconds
    # These are taken from the running workload, by component.
    kept-fields:
      pilot: &deployment [replicas, strategy, nodeSelector, affinity, tolerations, resources]
      ingressGateways: *deployment
      egressGateways: *deployment
      cni: [updateStrategy, nodeSelector, affinity, tolerations, resources, env]

# Upstream's operator writes every field.
istio:
  title: upstream Istio
  manual-edit: manual edit
  signs:
    hubs:
      - istio
      - docker.io/istio
      - index.docker.io/istio
      - registry-1.docker.io/istio
      - registry.hub.docker.com/istio
      - gcr.io/istio-release
      - gcr.io/istio-testing
      - registry.istio.io
    since: "1.24"
    # Keys and hosts of other clouds. `googleapis.com` is none, since Envoy's type names have it.
    words:
      - amazonaws.com
      - public.ecr.aws
      - k8s.aws/
      - kubernetes.io/aws-
      - eksctl.io/
      - cloud.google.com/
      - gke.io/
      - gcr.io/
      - pkg.dev/
      - gserviceaccount.com
      - svc.id.goog
      - azure.com
      - azurecr.io
      - azure.workload.identity/
      - kubernetes.io/azure-
      - mcr.microsoft.com
  key-fields: []
