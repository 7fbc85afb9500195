#!/usr/bin/env bash
# Usage: hack/tools.sh TOOL...
# Links the pinned version of each tool into $SCANNER_TOOLS/bin, installing it first if it is missing.
# Tools come from conda-forge where micromamba is at hand, and otherwise through the Go toolchain.
set -euo pipefail
source "$(dirname "$0")/lib.sh"

KUBERNETES=1.34.3
HELM=4.2.0
GOLANGCI_LINT=2.12.2
KIND=0.33.0
SETUP_ENVTEST=0.25.3
ENVIO=3.14.0

conda_package() {
  case $1 in
    kube-apiserver | kube-controller-manager | kube-scheduler) echo "kubernetes-server=$KUBERNETES" ;;
    kubelet | kube-proxy) echo "kubernetes-node=$KUBERNETES" ;;
    kubectl) echo "kubernetes-client=$KUBERNETES" ;;
    helm) echo "kubernetes-helm=$HELM" ;;
    etcd) echo etcd=3.4.16 ;;
    coredns) echo coredns=1.8.4 ;;
    golangci-lint) echo "golangci-lint=$GOLANGCI_LINT" ;;
    weed) echo seaweedfs=4.18 ;;
    postgres) echo postgresql=18.6 ;;
    shellcheck) echo shellcheck=0.11.0 ;;
    java) echo openjdk=17 ;;
    node | npm) echo nodejs=24.16.0 ;;
    *) return 1 ;;
  esac
}

go_package() {
  case $1 in
    helm) echo "helm.sh/helm/v4/cmd/helm@v$HELM" ;;
    kind) echo "sigs.k8s.io/kind@v$KIND" ;;
    golangci-lint) echo "github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$GOLANGCI_LINT" ;;
    setup-envtest) echo "sigs.k8s.io/controller-runtime/tools/setup-envtest@v$SETUP_ENVTEST" ;;
    *) return 1 ;;
  esac
}

link() { [[ $SCANNER_TOOLS/bin/$1 -ef $2 ]] || ln -sf "$2" "$SCANNER_TOOLS/bin/$1"; }

# Each package has a prefix named after its version: a new pin installs afresh, and the libraries and programs
# that a package depends on stay off the PATH.
from_conda() {
  local tool=$1 package=$2 prefix=$SCANNER_TOOLS/conda/${2/=/-}
  if [[ ! -e $prefix/.complete ]]; then
    say "Installing $package"
    rm -rf "$prefix"
    micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package" >&2
    touch "$prefix/.complete"
  fi
  link "$tool" "$prefix/bin/$tool"
}

from_go() {
  local tool=$1 package=$2 prefix=$SCANNER_TOOLS/go/$1-${2##*@}
  if [[ ! -x $prefix/$tool ]]; then
    say "Building $package"
    GOBIN=$prefix go install "$package"
  fi
  link "$tool" "$prefix/$tool"
}

from_envtest() {
  local assets
  provide setup-envtest
  assets=$(setup-envtest use "${KUBERNETES%.*}.x" --bin-dir "$SCANNER_TOOLS/envtest" --print path)
  link "$1" "$assets/$1"
}

# download_debian fetches a package, and those that it needs and the machine lacks.
download_debian() {
  local plan
  plan=$(apt-get install --simulate --reinstall --no-install-recommends "$1") &&
    awk '$1 == "Inst" {print $2}' <<<"$plan" | xargs apt-get download -qq
}

# Packages are only unpacked, since installing them would start servers.
unpack_debian() {
  local package=$1 prefix=$SCANNER_TOOLS/debian/$1 archive
  [[ ! -e $prefix/.complete ]] || return 0
  say "Unpacking Debian's $package"
  rm -rf "$prefix" && mkdir -p "$prefix"
  (cd "$prefix" && { download_debian "$package" || { apt-get update -qq && download_debian "$package"; }; }) >&2
  for archive in "$prefix"/*.deb; do dpkg-deb --extract "$archive" "$prefix"; done
  touch "$prefix/.complete"
}

from_debian() {
  unpack_debian "$2"
  link "$1" "$SCANNER_TOOLS/debian/$2/usr/bin/$1"
}

from_npm() {
  local tool=$1 package=$2 prefix=$SCANNER_TOOLS/npm/${2/@/-}
  provide node
  provide npm
  if [[ ! -e $prefix/.complete ]]; then
    say "Installing $package"
    rm -rf "$prefix"
    npm install --prefix "$prefix" --ignore-scripts --no-audit --no-fund --loglevel error "$package" >&2
    touch "$prefix/.complete"
  fi
  link "$tool" "$prefix/node_modules/.bin/$tool"
}

provide() {
  local tool=$1 package
  if have micromamba && package=$(conda_package "$tool"); then
    from_conda "$tool" "$package"
  elif package=$(go_package "$tool"); then
    from_go "$tool" "$package"
  elif [[ $tool =~ ^(kube-apiserver|etcd|kubectl)$ ]]; then
    from_envtest "$tool"
  elif [[ $tool == envio ]]; then
    from_npm envio "envio@$ENVIO"
  elif [[ $tool == clickhouse-server ]]; then
    unpack_debian clickhouse-server
  elif [[ $tool == zookeeper ]]; then
    have java || provide java
    unpack_debian libzookeeper-java
  elif [[ $tool == promtool ]] && ! have promtool && have apt-get; then
    # conda-forge's prometheus has the server alone. Newer Debian releases give promtool a package of its own.
    from_debian promtool "$(apt-cache show promtool &>/dev/null && echo promtool || echo prometheus)"
  else
    have "$tool" || die "cannot install $tool: put it, or micromamba, on the PATH"
  fi
}

own_dir "$SCANNER_TOOLS"
mkdir -p "$SCANNER_TOOLS/bin"
# Targets of a parallel make ask for the same tools. macOS has no flock.
if have flock; then exec 9>"$SCANNER_TOOLS/.lock" && flock 9; fi
for tool; do provide "$tool"; done
