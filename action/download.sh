#!/usr/bin/env bash
# Takes the binary from the release that the Action's ref names. With no such release it does nothing, and the
# Action builds its own. .github/workflows/release.yml makes the files.
set -euo pipefail

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

case $RUNNER_OS-$RUNNER_ARCH in
  Linux-X64) archive=iop-lint-x86_64-unknown-linux-gnu.tar.gz ;;
  Linux-ARM64) archive=iop-lint-aarch64-unknown-linux-gnu.tar.gz ;;
  macOS-X64) archive=iop-lint-x86_64-apple-darwin.tar.gz ;;
  macOS-ARM64) archive=iop-lint-aarch64-apple-darwin.tar.gz ;;
  *) exit 0 ;;
esac
# Whoever pins a commit wants that very source, and a release's files can be replaced.
[[ $ACTION_REF =~ ^v[0-9][0-9A-Za-z.+-]*$ ]] || exit 0
command -v curl >/dev/null || exit 0

download() {
  curl --silent --fail --location --retry 2 --max-time 120 --output "$1" \
    "$GITHUB_SERVER_URL/$ACTION_REPOSITORY/releases/download/$ACTION_REF/$1"
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

build_instead() {
  echo "$1, so the Action builds its own binary."
  exit 0
}

cd "$(mktemp -d "$RUNNER_TEMP/iop-lint.XXXXXX")"
download SHA256SUMS || build_instead "No release $ACTION_REF could be downloaded"
download "$archive" || build_instead "$archive could not be downloaded"

expected=$(awk -v name="$archive" '$2 == name { print $1 }' SHA256SUMS)
if [[ $(checksum "$archive") != "$expected" ]]; then
  annotate error "$archive does not have the checksum that release $ACTION_REF lists, so it was not run."
  exit 2
fi

tar -xzf "$archive"
program=${archive%%.*}/iop-lint
# A container may have another C library than the release was built for.
"$program" --version >/dev/null 2>&1 || build_instead "The release's binary does not run here"
mkdir -p "$IOP_LINT_FOLDER/bin"
mv "$program" "$IOP_LINT_FOLDER/bin/"
set_output found true
