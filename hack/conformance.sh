#!/usr/bin/env bash
# Usage: hack/conformance.sh
# Runs `scanner check` and test/conformance against `scanner serve` on the devnet, all on loopback.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
cd "$REPO/test/conformance"
export REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true DO_NOT_TRACK=1

npm_packages "$PWD"
node_modules/.bin/oxlint --deny-warnings --deny suspicious

state=$(mktemp -d)
servers=()
finish() {
  local status=$?
  ((status == 0)) || tail -n 20 "$state"/*.log >&2 || true
  ((${#servers[@]} == 0)) || kill "${servers[@]}" || true
  wait
  rm -rf "$state"
}
trap finish EXIT

# start PROGRAM READY ARG... runs a server on a free port, and waits for it to log READY.
start() {
  local program=$1 ready=$2
  shift 2
  build_program "$program" "$state/$program"
  "$state/$program" "$@" --listen 127.0.0.1:0 >"$state/$program.log" 2>&1 &
  servers+=($!)
  retry 30 grep "$ready" "$state/$program.log"
}
url_of() { echo "http://$(grep -m 1 "$2" "$state/$1.log" | grep -o '127\.0\.0\.1:[0-9]*')"; }
synced() { node -e 'fetch(process.argv[1]).then((r) => r.json()).then((s) => s.synced || Promise.reject(s))' "$SCANNER_URL/v1/sync"; }

start devnet 'Serving on'
sed "s|http://devnet/|$(url_of devnet 'Serving on')/|" instance.yaml >"$state/instance.yaml"
node -e 'const signing = crypto.generateKeyPairSync("ed25519").privateKey.export({type: "pkcs8", format: "pem"});
console.log("---\n" + JSON.stringify({apiVersion: "v1", kind: "Secret", metadata: {name: "keys"}, stringData: {signing, ops: crypto.randomUUID()}}))' \
  >>"$state/instance.yaml"
start scanner '"listening"' serve -f "$state/instance.yaml" --data-dir "$state/data"
SCANNER_URL=$(url_of scanner '"listening"')
export SCANNER_URL
retry 120 synced

"$state/scanner" check "$SCANNER_URL" --public-url "$SCANNER_URL"
node --test --test-reporter spec ./*.test.js
