resources:
  - iop.yaml
