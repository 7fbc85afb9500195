#!/usr/bin/env bash
# Usage: hack/demo/demo.sh up|down
# Runs instance.yaml against the devnet, on the first of these that works here, or on the one that DEMO_ON names:
#   kind    a kind cluster, where a Docker engine answers
#   native  the native node
#   serve   no cluster: `scanner serve`
set -euo pipefail
source "$(dirname "$0")/../lib.sh"
cd "$REPO"

STATE=$SCANNER_WORK/demo
NAMESPACE=scanner-demo
KIND_CLUSTER=scanner-operator-demo
PORT=${DEMO_PORT:-8080}
LOCAL_URL=http://127.0.0.1:$PORT
# The user's own kubeconfig is neither read nor changed.
export KUBECONFIG=$STATE/kubeconfig SCANNER_CLUSTER=demo

choose() {
  local reason
  if docker info >/dev/null 2>&1; then
    echo kind
  elif reason=$(hack/native-cluster check 2>&1); then
    say "No Docker engine answers, so the cluster is the native node"
    echo native
  else
    say "No cluster can run here: no Docker engine answers, and ${reason##*error: }"
    echo serve
  fi
}

# started PID prints when a process began. With the id it names one process for good, though ids are reused.
started() { ps -o lstart= -p "$1"; }

# background NAME READY CMD... starts CMD, which outlives this script, and waits for it to log READY.
background() {
  local name=$1 ready=$2 pid
  shift 2
  : >"$STATE/$name.log"
  nohup "$@" </dev/null >>"$STATE/$name.log" 2>&1 &
  pid=$!
  echo "$pid $(started $pid)" >"$STATE/$name.pid"
  retry 30 logged_or_ended "$name" "$ready" $pid || true
  grep -q "$ready" "$STATE/$name.log" || die "$name did not start: $(cat "$STATE/$name.log")"
}
logged_or_ended() { grep -q "$2" "$STATE/$1.log" || ! kill -0 "$3"; }

stop_background() {
  local file pid start
  for file in "$STATE"/*.pid; do
    [[ -e $file ]] || continue
    read -r pid start <"$file"
    [[ -n $start && $(started "$pid") == *"$start"* ]] || continue
    kill "$pid"
    retry 30 ended "$pid"
  done
}
ended() { [[ $(ps -o stat= -p "$1") =~ ^(Z.*)?$ ]]; }

# deploy CMD... installs the chart, the devnet and the instance on stdin. CMD runs its arguments against the cluster.
deploy() {
  local instance kubectl=("$@" kubectl --namespace "$NAMESPACE")
  instance=$(cat)
  install_chart "$@"
  say "Starting the simulated chain"
  restricted_namespace $NAMESPACE | "${kubectl[@]}" apply -f - >/dev/null
  "${kubectl[@]}" apply -f hack/demo/devnet.yaml >/dev/null
  "${kubectl[@]}" rollout status deployment/devnet --timeout 2m >/dev/null
  say "Applying hack/demo/instance.yaml"
  "${kubectl[@]}" apply -f - <<<"$instance"
  if ! "${kubectl[@]}" wait scannerinstance/demo --for condition=Ready --timeout 3m; then
    "${kubectl[@]}" get scannerinstances,pods --output wide
    die "the instance did not become Ready"
  fi
  "${kubectl[@]}" get scannerinstances,pods
}

up_kind() {
  local program
  hack/tools.sh kind kubectl
  hack/build.sh images operator scanner devnet
  kind create cluster --name $KIND_CLUSTER --wait 2m
  for program in operator scanner devnet; do kind load image-archive --name $KIND_CLUSTER "bin/images/$program.tar"; done
  # The cards must name the address that works from this machine.
  { cat hack/demo/instance.yaml; echo "  publicURL: $LOCAL_URL"; } | deploy env
  background port-forward Forwarding kubectl --namespace $NAMESPACE port-forward --address 127.0.0.1 service/demo-front "$PORT:http"
  hack/demo/show.sh "$LOCAL_URL"
  next_steps "curl $LOCAL_URL/agents.md" "$SCANNER_TOOLS/bin/kubectl --kubeconfig $KUBECONFIG -n $NAMESPACE get scannerinstances"
}

up_native() {
  local program url node=(hack/native-cluster exec)
  hack/build.sh images operator scanner devnet
  hack/native-cluster up
  for program in operator scanner devnet; do hack/native-cluster load "bin/images/$program.tar"; done
  deploy "${node[@]}" <hack/demo/instance.yaml
  url=$("${node[@]}" kubectl --namespace $NAMESPACE get scannerinstance/demo --output 'jsonpath={.status.url}')
  "${node[@]}" hack/demo/show.sh "$url"
  next_steps "${node[*]} curl $url/agents.md" "${node[*]} kubectl -n $NAMESPACE get scannerinstances"
}

up_serve() {
  local devnet
  say "Serving hack/demo/instance.yaml with \`scanner serve\`: no cluster and no operator take part"
  hack/build.sh binaries scanner devnet
  background devnet 'Serving on' bin/devnet --listen 127.0.0.1:0
  devnet=$(sed -n 's/^Serving on //p' "$STATE/devnet.log")
  sed "s|http://devnet:8545|$devnet|" hack/demo/instance.yaml >"$STATE/instance.yaml"
  background scanner listening bin/scanner serve -f "$STATE/instance.yaml" --listen "127.0.0.1:$PORT" --data-dir "$STATE/data"
  hack/demo/show.sh "$LOCAL_URL"
  next_steps "curl $LOCAL_URL/agents.md"
}

next_steps() {
  printf '\nThe chain and the sanctions list above are SIMULATED. config/samples has manifests for real networks.\nNext:\n'
  printf '  %s\n' "$@" "make demo-down"
}

down() {
  [[ -e $STATE/on ]] || return 0
  say "Removing the demo"
  stop_background
  case $(<"$STATE/on") in
    kind) if have kind; then kind delete cluster --name $KIND_CLUSTER; fi ;;
    native) hack/native-cluster down ;;
  esac
  rm -rf "$STATE"
}

up() {
  local on=${DEMO_ON:-$(choose)}
  [[ $on =~ ^(kind|native|serve)$ ]] || die "DEMO_ON must be kind, native or serve"
  [[ $on == native ]] || have curl || die "the demo needs curl"
  own_dir "$SCANNER_WORK"
  # An earlier demo runs older images under the same tags.
  down
  mkdir -p "$STATE"
  echo "$on" >"$STATE/on"
  "up_$on"
}

case ${1:-} in
  up | down) "$1" ;;
  *) die "usage: $0 up|down" ;;
esac
