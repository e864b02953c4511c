overrides:
  - {paths: [clusters/prod], cluster: prod, context: prod, live: snapshots/prod.yaml}
  - {paths: [clusters/staging], cluster: staging, context: staging, live: snapshots/staging.yaml}
