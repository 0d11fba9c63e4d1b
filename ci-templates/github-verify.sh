#!/bin/sh
# The GitHub Action's work: fetches the base, the head and the seals into the checkout, and verifies.
# Usage: github-verify.sh BASE_BRANCH HEAD_COMMIT [FORK_URL]
set -eu
base=$1 head=$2 fork=${3:-}

fetch() {
    git fetch --quiet --no-tags --no-recurse-submodules "$@"
}

if [ "$(git rev-parse --is-shallow-repository)" = true ]; then
    fetch --unshallow origin
fi
fetch origin "+refs/heads/$base:refs/gateguard/base" "$head" '+refs/notes/gateguard/*:refs/notes/gateguard/*'
if [ -n "$fork" ]; then
    fetch -- "$fork" '+refs/notes/gateguard/*:refs/notes/gateguard/fork/*' ||
        echo "::warning title=GateGuard::The fork's seals could not be fetched"
fi
exec gateguard verify --format github "refs/gateguard/base..$head"
