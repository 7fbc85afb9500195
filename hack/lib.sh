# Settings and helpers that the scripts in this folder share. Source it; it runs nothing.
# shellcheck shell=bash

REPO=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export REPO

# Outside the checkout, so that clones share the downloads and `./...` never walks a cluster's state.
export SCANNER_WORK=${SCANNER_WORK:-/var/tmp/scanner-operator}
export SCANNER_TOOLS=${SCANNER_TOOLS:-$SCANNER_WORK/tools}
export PATH=$SCANNER_TOOLS/bin:$PATH
export CGO_ENABLED=0

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null; }

# own_dir creates a folder, and refuses one that another user made first: anyone may write to /var/tmp.
own_dir() {
  mkdir -p "$1"
  [[ -O $1 ]] || die "$1 belongs to another user; set SCANNER_WORK to a folder of yours"
}

# retry SECONDS CMD... runs CMD quietly until it succeeds, and shows its last words if it never does.
retry() {
  local deadline=$((SECONDS + $1)) output
  shift
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || { printf 'gave up on: %s\n%s\n' "$*" "$output" >&2; return 1; }
    sleep 0.3
  done
}
