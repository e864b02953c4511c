#!/usr/bin/env bash
# Keeps one comment on the pull request up to date. It never fails the job: the step summary has the same report.
# It is a step of its own, so that the programs which iop-lint runs are not given the token.
set -euo pipefail

# shellcheck source=action/common.sh
source "$(dirname "$0")/common.sh"

marker="<!-- iop-lint $COMMENT_KEY -->"
answer=$REPORTS/answer.json

give_up() {
  if [[ $EVENT_HEAD_REPOSITORY != "$GITHUB_REPOSITORY" ]]; then
    annotate notice "A fork's pull request cannot be commented on, so the report is in the step summary."
  else
    annotate warning "The comment was not written: $1. The report is in the step summary."
  fi
  exit 0
}

# Takes a method, a path and more of curl's flags. Sets `code`, and leaves the body in `answer`.
# The token goes in through stdin, since any process can read another's arguments.
request() {
  code=$(curl --silent --max-time 30 --request "$1" --output "$answer" --write-out '%{http_code}' \
    --header @- --header 'Accept: application/vnd.github+json' "${@:3}" "$GITHUB_API_URL/$2" \
    <<<"Authorization: Bearer $TOKEN") || code="no answer"
  [[ $code == 2* ]]
}

refused() {
  case $code in
    403 | 404) give_up "GitHub answered $code; the job needs the permission \`pull-requests: write\`" ;;
    *) give_up "the request to GitHub gave $code" ;;
  esac
}

# Sets `own` to the id of the earlier comment, if there is one. Anybody can write the marker, so the author counts too.
find_own_comment() {
  local login="" page=1
  # The workflow's own token is no user's, and its comments are a bot's.
  if request GET user; then login=$(jq --raw-output .login "$answer"); fi
  while :; do
    request GET "$comments?per_page=100&page=$page" || refused
    own=$(jq --arg marker "$marker" --arg login "$login" '
      map(select(.body | startswith($marker)))
      | map(select(if $login == "" then .user.type == "Bot" else .user.login == $login end))
      | first.id // empty' "$answer") || give_up "GitHub's list of comments cannot be read"
    if [[ -n $own ]] || (($(jq length "$answer") < 100)); then return; fi
    page=$((page + 1))
  done
}

# Takes a method, a path and the file with the text.
send() {
  jq --raw-input --slurp --arg marker "$marker" '{body: ($marker + "\n" + .)}' "$3" >"$REPORTS/request.json"
  request "$1" "$2" --header 'Content-Type: application/json' --data-binary "@$REPORTS/request.json" || refused
}

[[ -n $EVENT_PULL_REQUEST_NUMBER ]] || exit 0
[[ -e $REPORTS/comment.md ]] || give_up "the check did not finish"
{ command -v curl && command -v jq; } >/dev/null || give_up "it takes curl and jq"

comments=repos/$GITHUB_REPOSITORY/issues/$EVENT_PULL_REQUEST_NUMBER/comments
find_own_comment
# With nothing to say there is no new comment, but an earlier one must not go on reporting what is mended.
text=$REPORTS/comment.md
if [[ -n $own ]]; then
  [[ -s $text ]] || text=$REPORTS/findings.md
  send PATCH "repos/$GITHUB_REPOSITORY/issues/comments/$own" "$text"
elif [[ -s $text ]]; then
  send POST "$comments" "$text"
fi
