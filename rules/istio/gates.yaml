# Values that a chart reads only under a condition. An entry says when they have no effect.
#
#   charts        those that have the condition, on the versions from `since` until `until`
#   keys          the values, each with all below it. One that starts with a dot is under the chart's own prefix
#   kinds         in place of `keys`: every value that goes only to objects of these kinds
#   when          all of these hold. src/istio/charts/condition.rs has the tests
#   because, help the words of the finding

- charts: &with-autoscale [istiod, istio-ingress, istio-egress]
  keys: &autoscale [.autoscaleMin, .autoscaleMax, .autoscaleBehavior, .cpu, .memory]
  when: {.autoscaleEnabled: off}
  because: autoscaling is off
  help: "remove it, or set `.autoscaleEnabled: true`"
- charts: *with-autoscale
  keys: *autoscale
  when: {.autoscaleMin: off}
  because: with no minimum, the chart renders no autoscaler
  help: set `.autoscaleMin` to 1 or more
- charts: *with-autoscale
  keys: *autoscale
  when: {.autoscaleMax: off}
  because: with no maximum, the chart renders no autoscaler
  help: give `.autoscaleMax` a number
- charts: [gateway]
  keys: [autoscaling]
  when: {autoscaling.enabled: off}
  because: autoscaling is off
  help: "remove it, or set `autoscaling.enabled: true`"
- charts: [gateway]
  since: "1.14"
  keys: [autoscaling, replicaCount]
  when: {kind: {is: DaemonSet}, autoscaling.enabled: on}
  because: a DaemonSet runs one pod on each node
  help: "remove it, or set `kind: Deployment`"

- charts: [istiod]
  keys: [.pdb]
  when: {global.defaultPodDisruptionBudget.enabled: off}
  because: disruption budgets are off
  help: "remove it, or set `global.defaultPodDisruptionBudget.enabled: true`"
- charts: [istiod]
  since: "1.28"
  keys: [.pdb]
  when: {.autoscaleEnabled: on, .autoscaleMin: {below: 2}}
  because: &one-replica from 1.28 the chart renders no disruption budget for a single replica
  help: set `.autoscaleMin` to 2 or more
- charts: [istiod]
  since: "1.28"
  keys: [.pdb]
  when: {.autoscaleEnabled: off, .replicaCount: {below: 2}}
  because: *one-replica
  help: set `.replicaCount` to 2 or more
- charts: [istiod]
  keys: [.pdb.minAvailable]
  when: {.pdb.maxUnavailable: present}
  because: the chart leaves it out beside `maxUnavailable`
  help: keep only one of the two
- charts: [gateway]
  since: "1.28"
  keys: [podDisruptionBudget]
  when: {autoscaling.enabled: on, autoscaling.minReplicas: {below: 2}}
  because: *one-replica
  help: set `autoscaling.minReplicas` to 2 or more
- charts: [gateway]
  since: "1.28"
  keys: [podDisruptionBudget]
  when: {autoscaling.enabled: off, replicaCount: {below: 2}}
  because: *one-replica
  help: set `replicaCount` to 2 or more

- charts: [istiod, cni]
  keys: [global.defaultResources]
  when: {.resources: on}
  because: it counts only where `.resources` is empty, and that has a default
  help: set `.resources` instead
- charts: [istiod, cni, ztunnel]
  keys: [.hub, .tag, .variant]
  when: {.image: {matches: /}}
  because: an `image` with a slash in it is used as it stands
  help: remove it, or give `.image` only the image's name
- charts: [cni]
  keys: [global.hub, global.tag, global.variant]
  when: {.image: {matches: /}}
  because: an `image` with a slash in it is used as it stands
  help: remove it, or give `.image` only the image's name

- &tracer
  charts: [istiod]
  keys: [global.tracer.zipkin]
  when: {global.proxy.tracer: {is-not: zipkin}}
  because: "`global.proxy.tracer` names another tracer, or none"
  help: name this one in `global.proxy.tracer`, or define a provider under `meshConfig.extensionProviders`
- {<<: *tracer, keys: [global.tracer.datadog], when: {global.proxy.tracer: {is-not: datadog}}}
- {<<: *tracer, keys: [global.tracer.lightstep], when: {global.proxy.tracer: {is-not: lightstep}}}
- {<<: *tracer, keys: [global.tracer.stackdriver], when: {global.proxy.tracer: {is-not: stackdriver}}}
- charts: [istiod]
  keys: [global.proxy.startupProbe]
  when: {global.proxy.startupProbe.enabled: off}
  because: the startup probe is off
  help: "remove it, or set `global.proxy.startupProbe.enabled: true`"
- charts: [istiod]
  keys: [.taint.name]
  when: {.taint.enabled: off}
  because: the controller that removes the taint is off
  help: "remove it, or set `.taint.enabled: true`"
- charts: [istiod]
  keys: [.env.PILOT_TRACE_SAMPLING]
  when: {.traceSampling: on}
  because: the chart sets the same variable after it, from `.traceSampling`
  help: set `.traceSampling` instead

- charts: [gateway]
  keys: [service]
  when: {service.type: {is: None}, global.networkPolicy.enabled: off}
  because: the chart renders no Service for the type None
  help: remove it, or choose another `service.type`
- charts: [gateway]
  since: "1.30"
  keys: [service.ports]
  when: {networkGateway: on, global.networkPolicy.enabled: off}
  because: &network-ports with `networkGateway`, the chart writes its own four ports
  help: set the ports under `networkGatewayPorts` instead
- charts: [gateway]
  keys: [service.ports]
  when: {networkGateway: on, global.networkPolicy.enabled: off}
  because: *network-ports
  help: remove it; to change those ports, patch the Service after rendering
- charts: [gateway]
  keys: [networkGatewayPorts]
  when: {networkGateway: off}
  because: these are the ports only of a gateway with `networkGateway`
  help: set `service.ports` instead
- charts: [gateway]
  keys: [service.allocateLoadBalancerNodePorts, service.loadBalancerClass]
  when: {service.type: {is-not: LoadBalancer}}
  because: the Service is no LoadBalancer
  help: "remove it, or set `service.type: LoadBalancer`"
- charts: [gateway]
  keys: [serviceAccount.annotations]
  when: {serviceAccount.create: off}
  because: the chart does not create the ServiceAccount
  help: annotate the ServiceAccount where it is defined

- charts: [istiod]
  since: "1.24"
  kinds: &workload [Deployment, DaemonSet, HorizontalPodAutoscaler, PodDisruptionBudget]
  when: {.istiodRemote.enabled: on, .istiodRemote.enabledLocalInjectorIstiod: off}
  because: a remote cluster runs no istiod
  help: set it in the cluster that runs istiod
- charts: [istiod, cni]
  since: "1.28"
  kinds: *workload
  when: {global.resourceScope: {is: cluster}}
  because: &cluster-scope this release has only the objects for the whole cluster
  help: &other-scope set it on the release whose `resourceScope` is `namespace`
- {charts: [ztunnel], since: "1.28", kinds: *workload, when: {resourceScope: {is: cluster}}, because: *cluster-scope, help: *other-scope}

- charts: [istio-ingress, istio-egress]
  kinds: [Service]
  when: {.customService: on}
  because: the chart renders no Service with `.customService`
  help: set it on your own Service
