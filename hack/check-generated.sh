#!/usr/bin/env bash
# Regenerates, and fails if that changed a file. It compares with the work tree, so uncommitted work may be present.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
cd "$REPO"

# A scratch index records the work tree and leaves the real one alone.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
snapshot() { GIT_INDEX_FILE=$scratch/index git add --all && GIT_INDEX_FILE=$scratch/index git write-tree; }

before=$(snapshot)
hack/generate.sh
git --no-pager diff --stat --exit-code "$before" "$(snapshot)" ||
  die "these generated files were out of date; they are now regenerated, so commit them"
