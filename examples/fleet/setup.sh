#!/bin/sh
# Makes the example fleet in a new folder: a git repository with a short history in DIR/mesh, and beside it
# what `kubectl get` would export from its two clusters. docs/getting-started.md goes on from there.
set -eu

here=$(cd "$(dirname "$0")" && pwd)
mkdir "${1:?usage: setup.sh DIR}"
cp -R "$here/mesh" "$here/exports" "$here/config.yaml" "$1"
cd "$1/mesh"

# With a fixed author and date, the commits get the ids that the manual shows.
commit() {
  git add --all
  GIT_AUTHOR_NAME=platform-team GIT_AUTHOR_EMAIL=platform@example.com GIT_AUTHOR_DATE="$1T09:00:00Z" \
    GIT_COMMITTER_NAME=platform-team GIT_COMMITTER_EMAIL=platform@example.com GIT_COMMITTER_DATE="$1T09:00:00Z" \
    git commit --quiet --no-gpg-sign --no-verify --message "$2"
}

scale() {
  edited=$(sed "s/replicaCount: .*/replicaCount: $1/" base/iop.yaml)
  echo "$edited" >base/iop.yaml
}

git init --quiet --initial-branch main
commit 2026-03-02 'Deploy the mesh'
scale 8
commit 2026-08-25 'Scale for the peak'
scale 3
commit 2026-09-14 'Scale back'
