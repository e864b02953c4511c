# shellcheck shell=bash
# Sourced by check.sh. `find_baseline` sets `baseline` to the flags that say what the change is judged against,
# and fetches the history that they need.

is_shallow() {
  [[ $(git rev-parse --is-shallow-repository) == true ]]
}

commit_of() {
  git rev-parse --verify --quiet --end-of-options "$1^{commit}"
}

empty_tree() {
  git hash-object -t tree --stdin </dev/null
}

has_merge_base() {
  git merge-base "$1" HEAD >/dev/null 2>&1
}

is_in_head() {
  git merge-base --is-ancestor "$1" HEAD 2>/dev/null
}

fetch() {
  GIT_TERMINAL_PROMPT=0 git fetch --quiet --no-tags --no-recurse-submodules "$@"
}

cannot_fetch() {
  fail "Could not fetch $1, so edits cannot be checked." \
    "Check out with \`fetch-depth: 0\`, or set the \`base\` input to a revision that the clone has."
}

# Fetches one commit, branch or tag. A depth would make a whole clone shallow.
fetch_tip() {
  if is_shallow; then fetch --depth=1 origin "$1"; else fetch origin "$1"; fi
}

# Fetches a commit, and as much history as joins it to HEAD. The two may still turn out to be unrelated.
connect() {
  local depth
  is_shallow || commit_of "$1" >/dev/null || fetch origin "$1" || cannot_fetch "$1"
  for depth in --depth=2 --depth=64 --depth=2048 --unshallow; do
    if has_merge_base "$1" || ! is_shallow; then return 0; fi
    fetch "$depth" origin "$1" "$(commit_of HEAD)" || cannot_fetch "$1"
  done
}

against() {
  connect "$1"
  baseline=(--base "$1")
}

against_nothing() {
  baseline=(--base "$(empty_tree)")
}

without_baseline() {
  annotate warning "Edits were not checked: $1. This run is an audit; set the \`base\` input to check them."
}

# Sets `tip` to the commit of a revision, which a checkout may have only as a remote branch, or not at all.
resolve() {
  tip=$(commit_of "$1" || commit_of "origin/$1") && return
  # Such as HEAD~3, which only needs more history.
  if [[ $1 == HEAD[~^]* ]] && is_shallow; then
    fetch --unshallow origin "$(commit_of HEAD)" && tip=$(commit_of "$1") && return
  elif git check-ref-format --allow-onelevel "$1"; then
    fetch_tip "${1#origin/}" && tip=$(commit_of FETCH_HEAD) && return
  fi
  cannot_fetch "$1"
}

for_pull_request() {
  local parents
  # `git log` hides the parents of a shallow clone's last commit.
  parents=$(git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p' | tr '\n' ' ')
  # HEAD is GitHub's test merge. Its first parent is the exact base, and may be newer than the event's.
  if [[ $parents == *" $EVENT_PULL_REQUEST_HEAD " ]]; then
    against "${parents%% *}"
    return
  fi
  connect "$EVENT_PULL_REQUEST_HEAD"
  if is_in_head "$EVENT_PULL_REQUEST_HEAD"; then
    against "$EVENT_PULL_REQUEST_BASE"
  else
    without_baseline "the checkout does not hold the pull request's commits"
  fi
}

for_push() {
  against "$EVENT_BEFORE"
  is_in_head "$EVENT_BEFORE" && return
  # After a force push the cluster still goes from `before` to HEAD, so the dropped commits count too.
  local as_one_commit
  as_one_commit=$(git -c user.name=iop-lint -c user.email=iop-lint@localhost \
    commit-tree --no-gpg-sign -m "The push as one commit" -p "$EVENT_BEFORE" 'HEAD^{tree}')
  baseline+=(--head "$as_one_commit")
}

for_new_ref() {
  if [[ $EVENT_REF == "refs/heads/$EVENT_DEFAULT_BRANCH" ]]; then
    against_nothing
    return
  fi
  resolve "origin/$EVENT_DEFAULT_BRANCH"
  against "$tip"
  has_merge_base "$tip" || against_nothing
}

find_baseline() {
  commit_of HEAD >/dev/null 2>&1 ||
    fail "There is no git checkout in $PWD." "Run actions/checkout first, on a runner that has git."
  if [[ -n $INPUT_BASE ]]; then
    [[ $INPUT_BASE != [-+]* ]] || fail "The \`base\` input must be a revision, and cannot start with - or +."
    resolve "$INPUT_BASE"
    against "$tip"
    return
  fi
  case $GITHUB_EVENT_NAME in
    pull_request*) for_pull_request ;;
    merge_group) against "$EVENT_MERGE_GROUP_BASE" ;;
    # The `before` of a new branch or tag is all zeros.
    push) if [[ $EVENT_BEFORE == *[!0]* ]]; then for_push; else for_new_ref; fi ;;
    *) without_baseline "a $GITHUB_EVENT_NAME event has no base" ;;
  esac
}

# A diff makes git fetch what it compares. If that fails, iop-lint names any file that it needs and cannot read.
fetch_changes_since() {
  GIT_TERMINAL_PROMPT=0 git diff --numstat "$1" HEAD >/dev/null 2>&1 || true
}

# A blobless or sparse checkout lacks the content of some files, and iop-lint never fetches.
fetch_contents() {
  [[ $(git config --get remote.origin.promisor) == true ]] || return 0
  local start
  if ((${#baseline[@]} > 0)); then
    start=$(git merge-base "${baseline[1]}" HEAD 2>/dev/null) || start=${baseline[1]}
    fetch_changes_since "$start"
    # After a force push, the base itself is compared too.
    [[ $start == "${baseline[1]}" ]] || fetch_changes_since "${baseline[1]}"
  fi
  if [[ $(git config --get core.sparseCheckout) == true ]]; then
    fetch_changes_since "$(empty_tree)"
  fi
}
