#!/usr/bin/env bash
# Usage: hack/clickhouse.sh serve server|chdb PORT [ADDRESS]   runs an engine, with its data in a temporary folder
#        hack/clickhouse.sh run server|chdb CMD...             runs CMD with SCANNER_CLICKHOUSE naming such an engine
#        hack/clickhouse.sh server|chdb DIR PORT [ADDRESS]     becomes an engine that keeps its data in DIR
#        hack/clickhouse.sh zookeeper DIR PORT                 becomes a ZooKeeper
#        hack/clickhouse.sh install server|chdb|zookeeper
#        hack/clickhouse.sh test [GO TEST FLAG...]
# server is Debian's ClickHouse, and chdb the current engine behind hack/clickhouse/shim.ts. ADDRESS defaults to loopback.
set -euo pipefail
source "$(dirname "$0")/lib.sh"
SELF=$REPO/hack/clickhouse.sh SHIM=$REPO/hack/clickhouse

install() {
  case $1 in
    server) "$REPO/hack/tools.sh" clickhouse-server ;;
    zookeeper) "$REPO/hack/tools.sh" zookeeper ;;
    chdb) npm_packages "$SHIM" ;;
    *) die "$1 is none of server, chdb and zookeeper" ;;
  esac
}

# A test that panics or times out runs no cleanup, so a server ends with its parent.
become() { exec setpriv --pdeathsig KILL "$@"; }

# Files in DIR/config.d add to these settings.
server() {
  local dir=$1 root=$SCANNER_TOOLS/debian/clickhouse-server
  cp "$SHIM/users.xml" "$dir"
  cat >"$dir/config.xml" <<EOF
<yandex>
  <logger><level>warning</level><console>1</console></logger>
  <listen_host>${3:-127.0.0.1}</listen_host>
  <http_port>$2</http_port>
  <path>$dir/data/</path>
  <users_config>users.xml</users_config>
  <mark_cache_size>1073741824</mark_cache_size>
  <timezone>UTC</timezone>
</yandex>
EOF
  cd "$dir"
  LD_LIBRARY_PATH=$(find "$root" -name '*.so*' -printf '%h\n' | sort -u | paste -sd :) \
    become "$root/usr/sbin/clickhouse-server" --config-file "$dir/config.xml"
}

# Each running statement takes a thread of Node's pool.
chdb() { UV_THREADPOOL_SIZE=32 become node "$SHIM/shim.ts" "$1" "$2" "${3:-127.0.0.1}"; }

zookeeper() {
  local jar path=
  printf '%s\n' "dataDir=$1/data" "clientPort=$2" clientPortAddress=127.0.0.1 tickTime=1000 forceSync=no admin.enableServer=false >"$1/zoo.cfg"
  # A library that the machine already had was not unpacked.
  for jar in zookeeper zookeeper-jute slf4j-api slf4j-nop metrics-core snappy-java commons-io; do
    path+=$SCANNER_TOOLS/debian/libzookeeper-java/usr/share/java/$jar.jar:/usr/share/java/$jar.jar:
  done
  become java -Xmx256m -XX:+UseSerialGC -XX:TieredStopAtLevel=1 -cp "${path%:}" org.apache.zookeeper.server.ZooKeeperServerMain "$1/zoo.cfg"
}

# start ENGINE PORT [ADDRESS] runs an engine in the background until this script ends.
start() {
  install "$1"
  state=$(mktemp -d)
  "$SELF" "$1" "$state" "${@:2}" &
  engine=$!
  trap 'kill -KILL "$engine" 2>/dev/null || true; wait "$engine" 2>/dev/null || true; rm -rf "$state"' EXIT
}

listens() { : <>"/dev/tcp/127.0.0.1/$1"; }

run() {
  local port
  "$REPO/hack/tools.sh" node
  port=$(node -e 'const s = net.createServer().listen(0, "127.0.0.1", () => { console.log(String(s.address().port)); s.close(); })')
  install "$1"
  start "$1" "$port" &>"$SCANNER_WORK/clickhouse-$1.log"
  retry 60 listens "$port" || die "$1 did not start: $(tail "$SCANNER_WORK/clickhouse-$1.log")"
  SCANNER_CLICKHOUSE=http://127.0.0.1:$port "${@:2}"
}

# Results are never taken from Go's cache, which knows nothing of the engine.
go_test() { go -C "$REPO" test -vet=off -count=1 "$@"; }

# suite runs the tests of the store, and those of other packages that take their store from chtest.
suite() {
  local index
  index=$(git -C "$REPO" grep -lz 'chtest\.' 'runtime/index/*_test.go' | (cd "$REPO" && xargs -0r sed -n 's/^func \(Test\w*\).*/|\1/p') | tr -d '\n')
  go_test "$@" ./internal/chtest ./runtime/store/clickhouse
  # Four of the property test's seeds have each of its nodes' quirks.
  go_test -run "^TestTheStoreEqualsACleanReplay\$/^[0-3]\$|^(TestRandomGraphsAgreeWithBruteForce|TestVerdictsFollowReorgsAndNewListings$index)\$" \
    "$@" ./runtime/ingest ./runtime/screen ./runtime/index
}

on_engine() { "$SELF" run "$1" "$SELF" suite "${@:2}" 2>&1 | sed "s/^/$1: /"; }

on_cluster() {
  SCANNER_CLICKHOUSE_CLUSTER=1 go_test -run '^(TestCluster|TestServersFail)$' "$@" ./runtime/store/clickhouse ./test/clickhouse 2>&1 |
    sed 's/^/cluster: /'
}

test_all() {
  local program lane failed=0
  for program in chdb server zookeeper; do install "$program"; done
  (cd "$SHIM" && node_modules/.bin/oxlint --deny-warnings --deny suspicious && node_modules/.bin/tsc)
  # chdb is the slowest to ask, and keeps one core busy while the rest has the other.
  on_engine chdb "$@" &
  lane=$!
  on_engine server "$@" || failed=1
  on_cluster "$@" || failed=1
  wait "$lane" || failed=1
  ((!failed)) || die "the tests failed"
}

case ${1:-} in
  serve) start "${@:2}" && wait "$engine" ;;
  server | chdb | zookeeper) install "$1" && "$@" ;;
  install | run | suite) "$@" ;;
  test) test_all "${@:2}" ;;
  *) die "$(sed -n '2,7s/^# //p' "$SELF")" ;;
esac
