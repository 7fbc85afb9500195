#!/usr/bin/env bash
# Usage: [SIZES='500 5000'] hack/bench-fleet.sh [FLAG OF test/bench/fleet...]
# Measures the operator at each size on a new native node, and fails if it misses a target.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
cd "$REPO"
export SCANNER_CLUSTER=fleet SCANNER_CLUSTER_AUDIT=system:serviceaccount:default:operator

hack/native-cluster check
hack/build.sh binaries operator
go build -ldflags '-s -w' -o bin/bench-fleet ./test/bench/fleet

results=$(mktemp)
trap 'rm "$results"; hack/native-cluster down' EXIT
kube() { hack/native-cluster exec kubectl "$@" >/dev/null; }
for size in ${SIZES:-500 5000}; do
  hack/native-cluster down
  # At their default pace, the built-in controllers would need some 20 minutes for 5,000 Deployments.
  SCANNER_CLUSTER_QPS=$((size > 500 ? 100 : 20)) hack/native-cluster up
  kube cordon native
  kube create -k config/crd
  kube create -f config/rbac/role.yaml
  kube create serviceaccount operator
  kube create clusterrolebinding operator --clusterrole scanner-operator --serviceaccount default:operator
  kube wait crd --all --for condition=Established
  hack/native-cluster exec bin/bench-fleet -operator bin/operator -instances "$size" \
    -logs "$SCANNER_WORK/clusters/$SCANNER_CLUSTER/logs" "$@" >>"$results"
done
bin/bench-fleet -report <"$results"
