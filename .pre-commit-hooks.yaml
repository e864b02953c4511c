- id: iop-lint
  name: iop-lint
  description: Catches Istio settings that will be ignored, or will overwrite console edits
  language: rust
  # A user's `args` replace ours, so the mode is part of the entry.
  entry: iop-lint --pre-commit
  # No `files` filter: a patch or a kustomization's input can have any name.
  # A commit that only deletes files passes none, and deleting a patch is an edit.
  always_run: true
  # A root is judged whole, so its files must arrive in one batch.
  require_serial: true
  # A warning does not fail the hook, and would otherwise be hidden.
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

# The same hook, for an iop-lint that is on the PATH already. It compiles nothing.
- id: iop-lint-system
  name: iop-lint
  description: Catches Istio settings that will be ignored, or will overwrite console edits
  language: system
  entry: iop-lint --pre-commit
  always_run: true
  require_serial: true
  verbose: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
