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

# npm_packages DIR installs what the folder's lock file names, unless that is done.
npm_packages() {
  "$REPO/hack/tools.sh" node npm
  cmp -s "$1/package-lock.json" "$1/node_modules/.installed" && return
  say "Installing the npm packages of ${1#"$REPO"/}"
  (cd "$1" && npm ci --loglevel error >&2)
  cp "$1/package-lock.json" "$1/node_modules/.installed"
}

# The release's version and registry. The environment overrides both; so does make's command line.
VERSION=${VERSION:-$(sed -n 's/^var Version = "\(.*\)"$/\1/p' "$REPO/internal/version/version.go")}
REGISTRY=${REGISTRY:-ghcr.io/scanner-operator}

# image_name PROGRAM prints the name of its image. The devnet's is never published.
image_name() {
  if [[ $1 == devnet ]]; then echo localhost/devnet:local; else echo "$REGISTRY/$1:$VERSION"; fi
}

# build_program PROGRAM OUTPUT [GO FLAG...] compiles operator, scanner or devnet, stamped with the release.
build_program() {
  local package=./cmd/$1 output=$2 stamp=github.com/scanner-operator/scanner-operator/internal/version
  [[ $1 != devnet ]] || package=./hack/devnet/cmd/devnet
  shift 2
  go -C "$REPO" build "$@" -o "$output" \
    -ldflags "-s -w -X $stamp.Version=$VERSION -X $stamp.RuntimeRepository=$REGISTRY/scanner" "$package"
}

# install_chart CMD... installs the chart with the images built here. CMD runs its arguments against the cluster.
install_chart() {
  say "Installing the chart"
  "$REPO/hack/tools.sh" helm
  restricted_namespace scanner-system | "$@" kubectl apply -f - >/dev/null
  "$@" helm upgrade --install scanner-operator "$REPO/charts/scanner-operator" --namespace scanner-system \
    --set "image.registry=$REGISTRY" --set-string "image.tag=$VERSION" --set image.pullPolicy=Never \
    --wait --timeout 2m >/dev/null
}

restricted_namespace() {
  printf '{"apiVersion": "v1", "kind": "Namespace",
    "metadata": {"name": "%s", "labels": {"pod-security.kubernetes.io/enforce": "restricted"}}}\n' "$1"
}
