# Which chart value is meant for which field of a workload, whether or not a given chart reads it.
#
# value       its path. One that starts with a dot is under the component's own values
# field       `strategy` stands for `updateStrategy` on a DaemonSet
# on-gateway  the field on a gateway, if that is another
# leaf        the part of the field that it sets, if not the whole
# is-switch   it decides whether the field is written, and gives it no value
# is-copied   a chart that reads it prints it as it is. Any other use is in `src/istio/charts/`
# into-k8s    the versions whose operator first copies it from `values.pilot` into istiod's `k8s`

- {value: .replicaCount, field: replicas, into-k8s: &always {}}
- value: .rollingMaxSurge
  field: strategy
  leaf: [rollingUpdate, maxSurge]
  is-copied: true
  into-k8s: *always
- value: .rollingMaxUnavailable
  field: strategy
  leaf: [rollingUpdate, maxUnavailable]
  is-copied: true
  into-k8s: *always
- value: .updateStrategy
  field: strategy
  is-copied: true
- value: .nodeSelector
  field: nodeSelector
  on-gateway: affinity
  is-copied: true
  into-k8s: *always
- value: .affinity
  field: affinity
  is-copied: true
- {value: .podAntiAffinityLabelSelector, field: affinity}
- {value: .podAntiAffinityTermLabelSelector, field: affinity}
- value: .tolerations
  field: tolerations
  is-copied: true
  into-k8s: *always
- {value: .resources, field: resources, into-k8s: *always}
- {value: .env, field: env, into-k8s: *always}
- {value: .traceSampling, field: env, leaf: [PILOT_TRACE_SAMPLING]}
- {value: .autoscaleMin, field: autoscaling, leaf: [minReplicas], into-k8s: {until: "1.13"}}
- {value: .autoscaleMax, field: autoscaling, leaf: [maxReplicas], into-k8s: {until: "1.13"}}
- value: .podAnnotations
  field: podAnnotations
  is-copied: true
  into-k8s: *always
- {value: global.defaultNodeSelector, field: affinity}
- {value: global.arch, field: affinity}
- {value: global.defaultTolerations, field: tolerations}
- {value: global.defaultResources, field: resources}
- {value: .autoscaleEnabled, field: replicas, is-switch: true}
- {value: .autoscaleEnabled, field: autoscaling, is-switch: true}
- {value: .runAsRoot, field: env, is-switch: true}
- {value: .injectionTemplate, field: env, is-switch: true}
