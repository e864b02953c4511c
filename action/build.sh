#!/usr/bin/env bash
# Builds the Action's own binary: `identify` names its cache entry, and `install` fills it.
set -euo pipefail

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

# From here, the checked repository's .cargo/config.toml and rust-toolchain.toml have no say in the build.
cd "$(dirname "$0")/.."

identify() {
  # The Action's ref may be a branch that moves, and hashFiles() sees only the workspace.
  local files digest
  files=$(find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort)
  digest=$({ echo "$files"; xargs git hash-object --no-filters -- <<<"$files"; } | git hash-object --stdin)
  # A binary needs the C library of the image that built it.
  set_output key "iop-lint-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$digest"
  set_output folder "$RUNNER_TEMP/iop-lint-$digest"
}

install() {
  if ! command -v cargo >/dev/null; then
    annotate error "The Action has to build its own binary, and this runner has no cargo. Install Rust in an earlier step."
    exit 2
  fi
  cargo install --locked --path . --root "$IOP_LINT_FOLDER" --target-dir "$RUNNER_TEMP/iop-lint-target"
}

case ${1:-} in
  identify) identify ;;
  install) install ;;
  *)
    echo "usage: build.sh identify|install" >&2
    exit 2
    ;;
esac
