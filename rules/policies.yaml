# Which fields of an existing workload an operator leaves as they are in the cluster: its key fields.
# `since` and `until` are inclusive. Another vendor, or a new version of one, is a new entry here.

# From Huawei Cloud's "Handling Policy of Resource Configuration Using IstioOperator" (asm_01_0092) and
# "Retaining Key Running Configurations of Istio Operator" (asm_bulletin_0015).
huawei-asm:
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

# Upstream's operator writes every field.
istio:
  key-fields: []
