#!/usr/bin/env bash
# The Action's main step: runs iop-lint once, publishes its reports, and exits as it does.
# action.yml sets IOP_LINT and each INPUT_ and EVENT_ variable.
set -euo pipefail

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"
# shellcheck source=action/baseline.sh
source "$(dirname "$0")/baseline.sh"

finish() {
  set_output exit-code "$1"
  exit "$1"
}

fail() {
  annotate error "$*"
  printf '## iop-lint\n\n**Could not check.**\n\n    %s\n' "${*//[$'\r\n']/$'\n    '}" |
    tee "$reports/comment.md" >>"$GITHUB_STEP_SUMMARY"
  finish 2
}

# Prints the lines of an input without their indentation, leaving out empty ones.
lines_of() {
  sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d' <<<"$1"
}

# Takes the name and the value of an input that is true or false.
is_on() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | "") return 1 ;;
    *) fail "The \`$1\` input must be true or false, and is $2." ;;
  esac
}

# In a container job the checkout belongs to another user, and git refuses to read it. actions/checkout
# allows it only for its own step. This allows it for this step, and writes no config file.
trust_checkout() {
  local folder count=${GIT_CONFIG_COUNT:-0}
  folder=$(pwd -P)
  until [[ -e $folder/.git || $folder == / ]]; do folder=$(dirname "$folder"); done
  export "GIT_CONFIG_KEY_$count=safe.directory" "GIT_CONFIG_VALUE_$count=$folder" "GIT_CONFIG_COUNT=$((count + 1))"
}

# Hands the comment to the next step, with a key that tells it from those of other jobs and other inputs.
ask_for_comment() {
  arguments+=("--output=comment=$reports/comment.md")
  set_output reports "$reports"
  set_output comment-key "$(printf '%s\0' "${GITHUB_WORKFLOW:-}" "${GITHUB_JOB:-}" "${PWD#"${GITHUB_WORKSPACE:-}"}" \
    "$INPUT_PATH" "$INPUT_LIVE" "$INPUT_CONFIG" "$INPUT_POLICY" "$INPUT_MESH_VERSION" "$INPUT_BASE" \
    "$INPUT_FAIL_ON" "$INPUT_HELM" "${INPUT_NO_HELM:-}" "${INPUT_EXEC:-}" | cksum | cut -d ' ' -f 1)"
}

add_inputs() {
  local line
  [[ -z $INPUT_CONFIG ]] || arguments+=("--config=$INPUT_CONFIG")
  [[ -z $INPUT_POLICY ]] || arguments+=("--policy=$INPUT_POLICY")
  [[ -z $INPUT_MESH_VERSION ]] || arguments+=("--mesh-version=$INPUT_MESH_VERSION")
  [[ -z $INPUT_FAIL_ON ]] || arguments+=("--fail-on=$INPUT_FAIL_ON")
  [[ -z $INPUT_SARIF ]] || arguments+=("--output=sarif=$reports/sarif")
  if is_on helm "$INPUT_HELM"; then
    arguments+=(--helm)
  elif [[ -n $INPUT_HELM ]]; then
    arguments+=(--no-helm)
  fi
  if is_on no-helm "${INPUT_NO_HELM:-}"; then arguments+=(--no-helm); fi
  if is_on exec "${INPUT_EXEC:-}"; then arguments+=(--exec); fi
  while IFS= read -r line; do arguments+=("--live=$line"); done < <(lines_of "$INPUT_LIVE")
  arguments+=(--)
  while IFS= read -r line; do arguments+=("$line"); done < <(lines_of "$INPUT_PATH")
}

# The lines are those of the commit that is checked out, which for a pull request is GitHub's test merge.
add_links() {
  [[ -n ${GITHUB_SERVER_URL:-} && -n ${GITHUB_REPOSITORY:-} ]] || return 0
  arguments+=("--link-prefix=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/blob/$(commit_of HEAD)")
}

reports=$(mktemp -d "$RUNNER_TEMP/iop-lint.XXXXXX")
arguments=(--color=never --format=github "--output=markdown=$reports/findings.md" "--output=plan-markdown=$reports/plan.md")
if is_on comment "${INPUT_COMMENT:-}"; then ask_for_comment; fi

baseline=()
trust_checkout
find_baseline
fetch_contents
add_links
add_inputs

status=0
"$IOP_LINT" ${baseline[@]+"${baseline[@]}"} "${arguments[@]}" </dev/null 2>"$reports/complaint" || status=$?
if ((status > 1)); then
  complaint=$(<"$reports/complaint")
  complaint=${complaint#error: }
  fail "${complaint:-iop-lint ended with status $status.}"
fi

cat "$reports/findings.md" "$reports/plan.md" >>"$GITHUB_STEP_SUMMARY"
if [[ -n $INPUT_SARIF ]]; then
  { mkdir -p -- "$(dirname -- "$INPUT_SARIF")" && mv -- "$reports/sarif" "$INPUT_SARIF"; } 2>/dev/null ||
    fail "Could not write the SARIF file $INPUT_SARIF."
fi
finish "$status"
