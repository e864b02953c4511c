#!/usr/bin/env bash
# The Action's main step: annotates the findings, writes the summary and SARIF, and exits as iop-lint does.
# action.yml sets IOP_LINT and each INPUT_ and EVENT_ variable. It must run on macOS's bash 3.2.
set -euo pipefail

# shellcheck source=action/baseline.sh
source "$(dirname "$0")/baseline.sh"

# As one escaped line, text from an input or a manifest cannot become a workflow command of its own.
annotate() {
  local text=${2//'%'/%25}
  text=${text//$'\r'/%0D}
  text=${text//$'\n'/%0A}
  echo "::$1 title=iop-lint::${text//'##['/## [}"
}

finish() {
  echo "exit-code=$1" >>"$GITHUB_OUTPUT"
  exit "$1"
}

fail() {
  annotate error "$*"
  printf '## iop-lint\n\n**Could not check.**\n\n    %s\n' "${*//[$'\r\n']/$'\n    '}" >>"$GITHUB_STEP_SUMMARY"
  finish 2
}

# Prints the lines of an input without their indentation, leaving out empty ones.
lines_of() {
  sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d' <<<"$1"
}

# Adds the flag of an input that is true or false.
add_switch() {
  case $2 in
    true | True | TRUE) arguments+=("--$1") ;;
    false | False | FALSE | "") ;;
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

# Sets `arguments` to what the check and the plan share.
read_inputs() {
  local line
  arguments=(--color=never ${baseline[@]+"${baseline[@]}"})
  [[ -z $INPUT_CONFIG ]] || arguments+=("--config=$INPUT_CONFIG")
  [[ -z $INPUT_POLICY ]] || arguments+=("--policy=$INPUT_POLICY")
  [[ -z $INPUT_MESH_VERSION ]] || arguments+=("--mesh-version=$INPUT_MESH_VERSION")
  add_switch helm "$INPUT_HELM"
  add_switch exec "${INPUT_EXEC:-}"
  while IFS= read -r line; do arguments+=("--live=$line"); done < <(lines_of "$INPUT_LIVE")
  arguments+=(--)
  while IFS= read -r line; do arguments+=("$line"); done < <(lines_of "$INPUT_PATH")
}

# Runs iop-lint with the report going to stdout, and sets `status`. Findings are no reason to stop.
lint() {
  local complaint
  status=0
  { complaint=$("$IOP_LINT" "$@" "${arguments[@]}" 2>&1 >&3 </dev/null) || status=$?; } 3>&1
  complaint=${complaint#error: }
  # The failure has to reach the log, wherever the report was going.
  ((status <= 1)) || fail "${complaint:-iop-lint ended with status $status.}" >&4
}

exec 4>&1
baseline=()
trust_checkout
find_baseline
fetch_contents
read_inputs

lint --format=markdown >>"$GITHUB_STEP_SUMMARY"
lint plan --format=markdown >>"$GITHUB_STEP_SUMMARY"
if [[ -n $INPUT_SARIF ]]; then
  draft=$(mktemp "$RUNNER_TEMP/iop-lint.XXXXXX")
  lint --format=sarif >"$draft"
  { mkdir -p -- "$(dirname -- "$INPUT_SARIF")" && mv -- "$draft" "$INPUT_SARIF"; } 2>/dev/null ||
    fail "Could not write the SARIF file $INPUT_SARIF."
fi
lint --format=github ${INPUT_FAIL_ON:+"--fail-on=$INPUT_FAIL_ON"}
finish "$status"
