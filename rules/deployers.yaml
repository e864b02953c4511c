# Every field of the objects that say what is deployed. A field that is not here is reported as `unchecked`
# wherever it is set on something that can give an install.
#
# A key lists one or more fields. Its value is their own fields, or one of these:
#
#   applied                  the renderer does what the field says, or reports the cases that it cannot follow
#   harmless, because ...    it cannot change an install
#   unchecked, because ...   it can, and is not followed, so the root is not judged
#
# A list has the fields of its items. The names are those of Flux 2.8, Argo CD 3.6 and kustomize 5.8, with
# the fields of their older APIs.

reasons:
  - &timing harmless, because it only says when to try
  - &health harmless, because it only says how to wait for a rollout, and what to do if that fails
  - &access harmless, because it only gives access to a cluster or a source
  - &describes harmless, because it only describes the object
  - &workloads harmless, because it changes only Kubernetes' own workloads
  - &method harmless, because it changes how objects are written, not what they hold

shared:
  - &object
    apiVersion kind metadata: applied
    status sops: *describes
  - &target
    group version kind name namespace labelSelector annotationSelector: applied
  - &patch
    path patch: applied
    target: *target
    options:
      allowNameChange: applied
      allowKindChange: unchecked, because a patch that changes the kind is not applied
  - &patches
    patches patchesJson6902: *patch
    patchesStrategicMerge: applied
    images: *workloads
  - &reference
    apiVersion kind name namespace: applied
  - &common-metadata
    labels annotations: applied

kustomization:
  <<: *patches
  apiVersion kind resources bases components namespace namePrefix nameSuffix: applied
  commonLabels commonAnnotations replicas: applied
  transformers configurations generators helmChartInflationGenerator vars: applied
  metadata buildMetadata sortOptions: *describes
  imageTags: *workloads
  validators: harmless, because it can only refuse a build
  crds: harmless, because it only marks the fields that name other objects
  openapi:
    path: unchecked, because an `openapi` schema could change how patches merge, and is not applied
    version: *workloads
  labels:
    pairs fields: applied
    includeSelectors includeTemplates includeVolumeClaimTemplates: *workloads
  generatorOptions: &generator-options
    labels annotations: applied
    disableNameSuffixHash immutable: *method
  configMapGenerator secretGenerator:
    name namespace behavior literals files envs env: applied
    type: *describes
    options: *generator-options
  replacements:
    path sourceValue: applied
    source:
      group version kind name namespace fieldPath: applied
      options: &field-options
        delimiter index create: applied
        encoding: harmless, because kustomize does not read it
    targets:
      select reject: *target
      fieldPaths: applied
      options: *field-options
  helmGlobals:
    chartHome: applied
    configHome: *access
  helmCharts:
    name version repo releaseName namespace apiVersions kubeVersion: applied
    valuesFile additionalValuesFiles valuesInline valuesMerge: applied
    includeCRDs skipHooks skipTests debug devel: *method
    nameTemplate: unchecked, because `nameTemplate` is not applied

# Flux
Kustomization:
  <<: *object
  spec:
    <<: *patches
    path components ignoreMissingComponents targetNamespace namePrefix nameSuffix: applied
    prune deletionPolicy suspend decryption: applied
    sourceRef: *reference
    commonMetadata: *common-metadata
    postBuild:
      substitute substituteStrategy: applied
      substituteFrom: {kind name optional: applied}
    interval retryInterval timeout dependsOn: *timing
    wait healthChecks healthCheckExprs: *health
    kubeConfig serviceAccountName: *access
    force validation: *method
    buildMetadata: *describes

HelmChart:
  <<: *object
  spec: &chart
    chart reconcileStrategy valuesFile valuesFiles ignoreMissingValuesFiles suspend: applied
    sourceRef: *reference
    version: applied
    interval: *timing
    verify accessFrom: *access

HelmRelease:
  <<: *object
  spec:
    releaseName targetNamespace values suspend: applied
    chart: {spec: *chart, metadata: *describes}
    chartRef: *reference
    commonMetadata: *common-metadata
    valuesFrom: {kind name optional targetPath valuesKey: applied}
    postRenderers: {kustomize: *patches}
    interval timeout dependsOn: *timing
    healthCheckExprs waitStrategy test rollback: *health
    kubeConfig serviceAccountName persistentClient: *access
    maxHistory storageNamespace uninstall: *method
    driftDetection: harmless, because an upgrade writes every field whatever it says
    install: &action
      timeout remediation strategy disableWait disableWaitForJobs cleanupOnFail: *health
      crds skipCRDs createNamespace replace force serverSideApply disableHooks disableTakeOwnership: *method
      disableOpenAPIValidation disableSchemaValidation: *method
    upgrade:
      <<: *action
      preserveValues: unchecked, because `preserveValues` keeps values that only the cluster has

GitRepository:
  <<: *object
  spec:
    url ignore suspend: applied
    ref: {branch commit name semver tag: applied}
    include: unchecked, because `include` adds the files of another repository
    recurseSubmodules sparseCheckout: harmless, because a build fails if it needs a file that is left out
    interval timeout: *timing
    secretRef proxySecretRef serviceAccountName provider verify accessFrom gitImplementation: *access

# Argo CD. A source is checked on its own, since one of another repository cannot give an install.
ApplicationSource:
  repoURL path chart ref targetRevision tagPrefix: applied
  name: *describes
  plugin: unchecked even if empty, because a config management plugin is not run
  ksonnet: unchecked, because ksonnet is not run
  directory:
    recurse include exclude: applied
    jsonnet: unchecked, because jsonnet is not run
    disableExtensionFilter: unchecked, because `disableExtensionFilter` is not applied
  helm:
    releaseName namespace apiVersions kubeVersion values valuesObject valueFiles ignoreMissingValueFiles: applied
    parameters: {name value forceString: applied}
    fileParameters: unchecked, because `fileParameters` is not applied
    passCredentials: *access
    version skipCrds skipSchemaValidation skipTests: *method
  kustomize:
    namePrefix nameSuffix namespace components ignoreMissingComponents: applied
    commonLabels commonAnnotations forceCommonLabels forceCommonAnnotations: applied
    patches: *patch
    images replicas labelWithoutSelector labelIncludeTemplates: *workloads
    version: *method
    commonAnnotationsEnvsubst: unchecked, because `commonAnnotationsEnvsubst` is not applied
    apiVersions kubeVersion: unchecked, because these capabilities are not passed to the kustomization's charts

Application:
  <<: *object
  operation: unchecked, because a sync operation can name another revision or source
  spec: &application
    source sources: applied
    sourceHydrator:
      drySource: applied
      syncSource hydrateTo: harmless, because it only says where the rendered objects are kept
    destination: {name namespace server: applied}
    ignoreDifferences:
      group kind name namespace jsonPointers jqPathExpressions: applied
      managedFieldsManagers: harmless, because it keeps only fields that another program wrote in the cluster
    syncPolicy:
      syncOptions: applied
      automated: {enabled prune: applied, selfHeal allowEmpty: *timing}
      retry: *timing
      managedNamespaceMetadata: harmless, because it changes only the Namespace
    project: *access
    info revisionHistoryLimit: *describes

# A parameter that only Argo CD can work out stays a placeholder.
generators:
  - &generator-template
    metadata: *describes
    spec:
      source sources sourceHydrator ignoreDifferences: unchecked, because a generator's own template is not applied
      destination syncPolicy project info revisionHistoryLimit: *method
  - &generator
    selector: {matchLabels matchExpressions: applied}
    list: {elements elementsYaml: applied, template: *generator-template}
    git:
      repoURL revision pathParamPrefix values: applied
      directories files: {path exclude: applied}
      requeueAfterSeconds: *timing
      template: *generator-template
    clusters: {selector flatList values: applied, template: *generator-template}
    clusterDecisionResource plugin pullRequest scmProvider:
      values configMapRef name labelSelector input filters: applied
      awsCodeCommit azureDevOps azuredevops bitbucket bitbucketServer gitea github gitlab: applied
      cloneProtocol continueOnRepoNotFoundError: *access
      requeueAfterSeconds: *timing
      template: *generator-template

ApplicationSet:
  <<: *object
  spec:
    goTemplate goTemplateOptions applyNestedSelectors: applied
    template: {metadata: applied, spec: *application}
    templatePatch: unchecked, because `templatePatch` is not applied
    generators:
      <<: *generator
      matrix merge:
        mergeKeys: applied
        template: *generator-template
        generators:
          <<: *generator
          matrix merge: {mergeKeys: applied, generators: *generator}
    syncPolicy: {preserveResourcesOnDeletion applicationsSync: applied}
    strategy: *timing
    preservedFields: *describes
    ignoreApplicationDifferences: harmless, because it keeps only what somebody changed in the Application itself
