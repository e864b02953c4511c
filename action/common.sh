# shellcheck shell=bash
# Sourced by the Action's scripts. They must run on macOS's bash 3.2.

# As one escaped line, text from an input or a manifest cannot become a workflow command of its own.
annotate() {
  local text=${2//'%'/%25}
  text=${text//$'\r'/%0D}
  text=${text//$'\n'/%0A}
  echo "::$1 title=iop-lint::${text//'##['/## [}"
}

set_output() {
  echo "$1=$2" >>"$GITHUB_OUTPUT"
}
