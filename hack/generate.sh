#!/usr/bin/env bash
# Generates deep copies, CRDs and RBAC from the markers in the Go code, for kustomize and the chart alike.
set -euo pipefail
cd "$(dirname "$0")/.."

# Floats are allowed for the screening thresholds, which are shares and need no exact round trip.
go tool controller-gen object crd:allowDangerousTypes=true rbac:roleName=scanner-operator \
  paths=./api/... paths=./controllers \
  output:crd:dir=config/crd/bases output:rbac:dir=config/rbac

files=charts/scanner-operator/files
mkdir -p "$files/crds"
cp config/crd/bases/*.yaml "$files/crds/"
cp config/rbac/*role.yaml "$files/"
