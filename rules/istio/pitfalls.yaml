# Valid settings that do not do what they say.
#
#   charts, since, until, when   as in gates.yaml
#   at                           the setting to point at. A final `*` is each entry or item of it
#   is                           a test that this setting must pass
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
- charts: [istiod, gateway, ztunnel]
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
