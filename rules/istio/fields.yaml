# The valid field names of an IstioOperator, from `spec` down to the fields of `k8s`.
# `shape` is scalar, boolean, integer, map or list. `of` names the level that a map, or each item of a list, follows.

spec:
  profile: {shape: scalar}
  installPackagePath: {shape: scalar}
  hub: {shape: scalar}
  tag: {shape: scalar}
  namespace: {shape: scalar}
  revision: {shape: scalar}
  meshConfig: {shape: map}
  components: {shape: map, of: components}
  values: {shape: map}
  unvalidatedValues: {shape: map}
  resourceSuffix: {shape: scalar, until: "1.23"}
  addonComponents: {shape: map, until: "1.23"}
  defaultRevision: {shape: scalar, since: "1.10", until: "1.20"}
  compatibilityVersion: {shape: scalar, since: "1.21"}

components:
  base: {shape: map, of: base}
  pilot: {shape: map, of: component}
  cni: {shape: map, of: component}
  istiodRemote: {shape: map, of: component}
  ztunnel: {shape: map, of: component, since: "1.18"}
  ingressGateways: {shape: list, of: gateway}
  egressGateways: {shape: list, of: gateway}
  # Older than any examined version, and listed only so that they are not called misspelt.
  policy: &before-1-8 {shape: map, until: "1.7"}
  telemetry: *before-1-8
  citadel: *before-1-8
  galley: *before-1-8
  nodeAgent: *before-1-8
  sidecarInjector: *before-1-8

base: &base
  enabled: {shape: boolean}
  k8s: {shape: map, of: k8s}

component:
  <<: [*base, &placed {namespace: {shape: scalar}, hub: {shape: scalar}, tag: {shape: scalar}}]
  spec: {shape: map, until: "1.23"}

gateway:
  <<: [*base, *placed]
  name: {shape: scalar}
  label: {shape: map}

k8s:
  affinity: {shape: map}
  env: {shape: list}
  hpaSpec: {shape: map, mistaken-for: [hpa, autoscaling]}
  imagePullPolicy: {shape: scalar}
  nodeSelector: {shape: map}
  overlays: {shape: list, of: overlay}
  podAnnotations: {shape: map, mistaken-for: [annotations]}
  podDisruptionBudget: {shape: map, mistaken-for: [pdb]}
  priorityClassName: {shape: scalar}
  readinessProbe: {shape: map}
  replicaCount: {shape: integer, mistaken-for: [replicas]}
  resources: {shape: map}
  securityContext: {shape: map}
  service: {shape: map}
  serviceAnnotations: {shape: map}
  strategy: {shape: map, mistaken-for: [updateStrategy]}
  tolerations: {shape: list}
  volumes: {shape: list, since: "1.10"}
  volumeMounts: {shape: list, since: "1.10"}

overlay:
  apiVersion: {shape: scalar}
  kind: {shape: scalar}
  name: {shape: scalar}
  patches: {shape: list, of: patch}

patch:
  path: {shape: scalar}
  value: {}
