name: iop-lint
description: Catch IstioOperator edits that will be ignored, or will overwrite console edits
branding: {icon: anchor, color: blue}

inputs:
  path:
    description: Files and folders to check, one on each line
    default: .
  base:
    description: The revision to compare with. By default it comes from the pull request, push or merge group
    default: ""
  live:
    description: Snapshots of the cluster, one on each line
    default: ""
  config:
    description: The config file. By default it is the nearest .iop-lint.yaml
    default: ""
  policy:
    description: huawei-asm or istio. By default it is inferred
    default: ""
  mesh-version:
    description: Such as 1.18.7-r3
    default: ""
  fail-on:
    description: error, warning or never
    default: ""
  helm:
    description: Whether to render charts with helm. By default they are rendered if the runner has it
    default: ""
  no-helm:
    description: Whether to keep helm from running, and report charts as unchecked
    default: "false"
  exec:
    description: Whether to run the commands in the config. A pull request can change them, so keep it off for forks
    default: "false"
  sarif:
    description: A file to write SARIF to, for code scanning
    default: ""
  comment:
    description: Whether to keep the report in one comment on the pull request. It needs `pull-requests` write permission
    default: "false"
  token:
    description: The token that writes the comment
    default: ${{ github.token }}
  working-directory:
    description: Where the repository is checked out. The other paths start here
    default: .

outputs:
  exit-code:
    description: 0 passed, 1 a finding at the threshold, 2 could not do what was asked
    value: ${{ steps.check.outputs.exit-code }}

runs:
  using: composite
  steps:
    - id: source
      name: Identify the source
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" identify

    - id: release
      name: Download the release
      shell: bash
      env:
        IOP_LINT_FOLDER: ${{ steps.source.outputs.folder }}
        ACTION_REPOSITORY: ${{ github.action_repository }}
        ACTION_REF: ${{ github.action_ref }}
      run: bash "$GITHUB_ACTION_PATH/action/download.sh"

    # Restored and saved in two steps, because the combined action saves nothing when a finding fails the job.
    - id: cache
      name: Restore the binary
      if: steps.release.outputs.found != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}

    - name: Build the binary
      if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      env:
        IOP_LINT_FOLDER: ${{ steps.source.outputs.folder }}
      run: bash "$GITHUB_ACTION_PATH/action/build.sh" install

    - name: Save the binary
      if: steps.release.outputs.found != 'true' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.source.outputs.folder }}
        key: ${{ steps.source.outputs.key }}

    - id: check
      name: Check
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      # Values reach the script only as variables, never as code.
      env:
        IOP_LINT: ${{ steps.source.outputs.folder }}/bin/iop-lint
        INPUT_PATH: ${{ inputs.path }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_LIVE: ${{ inputs.live }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_POLICY: ${{ inputs.policy }}
        INPUT_MESH_VERSION: ${{ inputs.mesh-version }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_HELM: ${{ inputs.helm }}
        INPUT_NO_HELM: ${{ inputs.no-helm }}
        INPUT_EXEC: ${{ inputs.exec }}
        INPUT_SARIF: ${{ inputs.sarif }}
        INPUT_COMMENT: ${{ inputs.comment }}
        EVENT_PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        EVENT_PULL_REQUEST_HEAD: ${{ github.event.pull_request.head.sha }}
        EVENT_MERGE_GROUP_BASE: ${{ github.event.merge_group.base_sha }}
        EVENT_BEFORE: ${{ github.event.before }}
        EVENT_REF: ${{ github.event.ref }}
        EVENT_DEFAULT_BRANCH: ${{ github.event.repository.default_branch }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"

    - id: comment
      name: Comment
      # A finding fails the step before, and is what there is to say.
      if: ${{ !cancelled() && steps.check.outputs.reports != '' }}
      shell: bash
      env:
        REPORTS: ${{ steps.check.outputs.reports }}
        COMMENT_KEY: ${{ steps.check.outputs.comment-key }}
        TOKEN: ${{ inputs.token }}
        EVENT_PULL_REQUEST_NUMBER: ${{ github.event.pull_request.number }}
        EVENT_HEAD_REPOSITORY: ${{ github.event.pull_request.head.repo.full_name }}
      run: bash "$GITHUB_ACTION_PATH/action/comment.sh"
