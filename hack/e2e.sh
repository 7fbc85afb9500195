#!/usr/bin/env bash
# Usage: hack/e2e.sh [TEST FLAG...]
# Runs test/e2e against the chart on a new native node, and removes the node unless KEEP=1.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
cd "$REPO"
export SCANNER_CLUSTER=e2e

hack/native-cluster check
# The node has no route out, so all that needs the network or the compiler comes first.
hack/tools.sh weed
hack/clickhouse.sh install server
hack/build.sh images operator scanner
hack/build.sh binaries kubectl-scanner
go test -c -vet=off -tags e2e -ldflags '-s -w' -o bin/e2e.test ./test/e2e

# A node left by KEEP=1 runs the previous images and has used up volumes.
hack/native-cluster down
[[ ${KEEP:-} == 1 ]] || trap 'hack/native-cluster down' EXIT
hack/native-cluster up
for program in operator scanner; do hack/native-cluster load "bin/images/$program.tar"; done
install_chart hack/native-cluster exec

SCANNER_PLUGIN=$REPO/bin/kubectl-scanner SCANNER_BINARY=$REPO/bin/linux-$(go env GOHOSTARCH)/scanner \
  SCANNER_CLICKHOUSE_SCRIPT=$REPO/hack/clickhouse.sh \
  hack/native-cluster exec bin/e2e.test -test.v -test.timeout 15m "$@"
