# Valid settings that do not do what they say.
#
#   charts, since, until, when   as in gates.yaml
#   at                           the setting to point at. A `*` is each entry or item. `spec` is that of an IstioOperator,
#                                and `component` its entry for the chart
#   is, unlike                   a test that this setting must pass, and the path of a value that it must differ from
#   happens, help, report        the words of the finding, and the public report

- &null-limit
  charts: [istiod, gateway, cni, ztunnel]
  since: "1.21"
  until: 1.28.5
  at: .resources.limits.*
  is: "null"
  happens: is printed as null, which Kubernetes takes for a limit of 0
  help: write a limit, or move to 1.28.6 or 1.29.1, which leave a null out
  report: https://github.com/istio/istio/issues/53673
- {<<: *null-limit, since: 1.29.0, until: 1.29.0}
- charts: [istiod, gateway, ztunnel, istio-ingress, istio-egress]
  at: .env.*
  is: mapping
  happens: is turned into a text such as `map[valueFrom:...]`
  help: "give the variable under `.envVarFrom` (istiod from 1.26, a gateway from 1.27), or patch it in after rendering"
  report: https://github.com/istio/istio/issues/55571
- charts: [istiod, gateway, ztunnel, istio-ingress, istio-egress]
  at: .env.*
  is: large-number
  happens: is printed with an exponent, as in 1e+06, which the program cannot read as a whole number
  help: put it in quotes
  report: https://github.com/helm/helm/issues/1707
- charts: [ztunnel]
  since: "1.23"
  at: env.XDS_ADDRESS
  happens: &twice is then in the container twice, which server-side apply refuses
  help: set `xdsAddress` instead
  report: &twice-report https://github.com/mesosphere/charts/pull/1663
- {charts: [ztunnel], since: "1.20", at: env.CA_ADDRESS, happens: *twice, help: set `caAddress` instead, report: *twice-report}
- {charts: [ztunnel], since: "1.21", at: env.RUST_LOG, happens: *twice, help: set `logLevel` instead, report: *twice-report}
- charts: [gateway]
  since: "1.24"
  until: 1.24.2
  at: global.platform
  is: {is: openshift}
  when: {platform: absent}
  happens: does not reach the gateway's pod, which keeps its fixed user id
  help: "write `platform: openshift` at the top, or move to 1.24.3"
  report: https://github.com/istio/istio/issues/53077
- &secret-names
  charts: [base, istiod, cni]
  at: global.imagePullSecrets.*
  is: mapping
  happens: becomes a Secret called `map[name:...]`
  help: "list only the names, as in `- my-secret`"
  report: https://github.com/istio/istio/issues/39088
- {<<: *secret-names, charts: [ztunnel], at: imagePullSecrets.*}
- charts: [istiod]
  at: global.logging.level
  is: {is-not-like: '^([\w.-]+:)?(?i:debug|info|warn|error|fatal|none)(,\s*([\w.-]+:)?(?i:debug|info|warn|error|fatal|none))*$|^$'}
  happens: has a level that istiod does not know, so it does not start
  help: "write `scope:level`, with one of debug, info, warn, error, fatal and none"
  report: https://github.com/istio/istio/issues/47069

- charts: [istiod]
  at: meshConfig.accessLogFormat
  is: not-json
  when: {meshConfig.accessLogEncoding: {is: JSON}}
  happens: is not a JSON object, so istiod uses its default format
  help: write it as JSON, with double quotes around each key and value
  report: https://github.com/istio/istio/issues/44126
- charts: [istiod]
  since: "1.20"
  at: meshConfig.defaultProviders
  is: on
  when: {meshConfig.defaultProviders.metrics: absent, telemetry.enabled: on, telemetry.v2.enabled: on, telemetry.v2.prometheus.enabled: on}
  happens: turns off the chart's own default provider of metrics
  help: "add `metrics: [prometheus]`, or `metrics: []` if a Telemetry resource names the provider"
  report: https://github.com/istio/istio/issues/51384
- charts: [istiod]
  since: "1.12"
  at: meshConfig.defaultConfig.terminationDrainDuration
  when:
    meshConfig.defaultConfig.proxyMetadata.EXIT_ON_ZERO_ACTIVE_CONNECTIONS: {is: "true"}
    meshConfig.defaultConfig.proxyMetadata.MINIMUM_DRAIN_DURATION: absent
  happens: is ignored by a proxy that exits when it has no connections
  help: set `MINIMUM_DRAIN_DURATION` under `proxyMetadata` instead
  report: https://github.com/istio/istio/issues/44690

- charts: [istiod]
  at: meshConfig.extensionProviders.*
  is: {lacks: name}
  happens: has no name, so nothing can select this provider
  help: give it a `name`, and use that in a Telemetry or AuthorizationPolicy
  report: https://github.com/istio/istio/issues/37666
- &no-sampling
  charts: [istiod]
  at: meshConfig.defaultConfig.tracing.sampling
  is: off
  happens: is 0, which istiod takes for no value, so it samples at its default rate
  help: "write a small rate such as 0.01, or set `randomSamplingPercentage: 0` in a Telemetry resource"
  report: https://github.com/istio/istio/issues/36750
- {<<: *no-sampling, at: .traceSampling, when: {.env.PILOT_TRACE_SAMPLING: absent, meshConfig.defaultConfig.tracing.sampling: absent}}
- &retired-drain
  charts: [istio-ingress, istio-egress, gateway]
  since: "1.10"
  at: .env.TERMINATION_DRAIN_DURATION_SECONDS
  happens: sets a variable that no proxy reads from 1.10, so the drain lasts 5 seconds
  help: set `meshConfig.defaultConfig.terminationDrainDuration` instead
  report: https://github.com/knative-extensions/net-istio/pull/682
- {<<: *retired-drain, at: component.k8s.env.*.name, is: {is: TERMINATION_DRAIN_DURATION_SECONDS}}
- {<<: *retired-drain, charts: [istiod], at: meshConfig.defaultConfig.proxyMetadata.TERMINATION_DRAIN_DURATION_SECONDS}

# These are the operator's own.
- charts: [istiod, istio-ingress, istio-egress]
  since: "1.28"
  at: component.k8s.hpaSpec.minReplicas
  is: {at-least: 2}
  when:
    global.defaultPodDisruptionBudget.enabled: on
    .autoscaleEnabled: on
    .autoscaleMin: {below: 2}
    component.k8s.podDisruptionBudget: absent
  happens: leaves the workload with no disruption budget, since from 1.28 the chart looks for two replicas in the values
  help: set `.autoscaleMin` instead
  report: https://github.com/istio/istio/issues/60078
- charts: [istiod]
  until: "1.8"
  at: .cpu.targetAverageUtilization
  when: {revision: on, .autoscaleEnabled: on, component.k8s.hpaSpec.scaleTargetRef: absent}
  happens: makes the installer aim the autoscaler at a Deployment called istiod, without the revision
  help: write the metric and `scaleTargetRef` in `k8s.hpaSpec` instead
  report: https://github.com/istio/istio/issues/30203
- charts: [istiod]
  until: "1.23"
  at: spec.namespace
  is: on
  unlike: global.istioNamespace
  happens: moves the workloads, but istiod's ServiceAccount and roles stay in `values.global.istioNamespace`
  help: set `values.global.istioNamespace` to the same namespace
  report: https://github.com/istio/istio/issues/30897
- charts: [base, istiod, istio-ingress, istio-egress, cni, ztunnel]
  until: "1.23"
  at: component.k8s.overlays.*.patches.*
  is: {lacks: path}
  happens: has no path, so the operator skips it
  help: name the field in `path`, as in `spec.minReadySeconds`
  report: https://github.com/istio/istio/issues/46763
- charts: [istio-ingress]
  until: "1.23"
  at: spec.components.ingressGateways.*
  is: only-turned-off
  when: {component.name: absent}
  happens: turns off a gateway that no profile has, and istio-ingressgateway stays
  help: "write `name: istio-ingressgateway`"
  report: https://github.com/istio/istio/issues/30886
