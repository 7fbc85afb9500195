package chtest

import (
	"context"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// clusterVariable allows the tests that start servers of their own.
const clusterVariable = "SCANNER_CLICKHOUSE_CLUSTER"

// Cluster is two shards of two replicas of Debian's server, with a ZooKeeper. Servers 0 and 1 hold the first shard.
type Cluster struct {
	// Config has the servers' URLs in order.
	Config config.ClickHouse

	t       testing.TB
	servers [4]process
}

// process is a program of hack/clickhouse.sh.
type process struct {
	program, dir string
	port         int
	cmd          *exec.Cmd
}

// The session is short so that the others soon miss a server that was killed.
const clusterSettings = `<yandex>
  <tcp_port>%d</tcp_port>
  <interserver_http_host>127.0.0.1</interserver_http_host>
  <interserver_http_port>%d</interserver_http_port>
  <zookeeper><node><host>127.0.0.1</host><port>%d</port></node><session_timeout_ms>5000</session_timeout_ms></zookeeper>
  <distributed_ddl><path>/clickhouse/task_queue/ddl</path></distributed_ddl>
  <macros><shard>%d</shard><replica>server%d</replica></macros>
  <remote_servers><ledgers>%s</ledgers></remote_servers>
</yandex>`

const shardSettings = `<shard><internal_replication>true</internal_replication>
  <replica><host>127.0.0.1</host><port>%d</port></replica><replica><host>127.0.0.1</host><port>%d</port></replica></shard>`

// StartCluster runs a cluster until the test ends. It skips the test unless SCANNER_CLICKHOUSE_CLUSTER is set.
func StartCluster(t testing.TB) *Cluster {
	t.Helper()
	if os.Getenv(clusterVariable) == "" {
		t.Skip(clusterVariable + " is unset; make test-clickhouse runs this test")
	}
	c := &Cluster{t: t, Config: config.ClickHouse{Database: "scanner", Cluster: "ledgers"}}
	ports := c.freePorts(13)
	web, native, interserver := ports[:4], ports[4:8], ports[8:12]
	keeper := &process{program: "zookeeper", dir: t.TempDir(), port: ports[12]}
	t.Cleanup(func() { c.finish(keeper) })
	c.launch(keeper)
	c.await(keeper)
	shards := fmt.Sprintf(shardSettings+shardSettings, native[0], native[1], native[2], native[3])
	for i := range c.servers {
		s := &c.servers[i]
		*s = process{program: "server", dir: t.TempDir(), port: web[i]}
		t.Cleanup(func() { c.finish(s) })
		c.must(os.Mkdir(filepath.Join(s.dir, "config.d"), 0o700))
		c.must(os.WriteFile(filepath.Join(s.dir, "config.d", "cluster.xml"),
			fmt.Appendf(nil, clusterSettings, native[i], interserver[i], keeper.port, i/2+1, i, shards), 0o600))
		c.launch(s)
		c.Config.URLs = append(c.Config.URLs, "http://"+s.address())
	}
	for i := range c.servers {
		c.await(&c.servers[i])
	}
	return c
}

// Kill ends a server with SIGKILL.
func (c *Cluster) Kill(i int) { c.servers[i].kill() }

// Start runs a killed server on the data that it left, and waits until it answers.
func (c *Cluster) Start(i int) {
	c.t.Helper()
	c.launch(&c.servers[i])
	c.await(&c.servers[i])
}

func (c *Cluster) must(err error) {
	c.t.Helper()
	if err != nil {
		c.t.Fatal(err)
	}
}

func (c *Cluster) freePorts(n int) (ports []int) {
	for range n {
		listener, err := new(net.ListenConfig).Listen(c.t.Context(), "tcp", "127.0.0.1:0")
		c.must(err)
		defer func() { _ = listener.Close() }()
		ports = append(ports, listener.Addr().(*net.TCPAddr).Port)
	}
	return ports
}

func (c *Cluster) launch(p *process) {
	c.t.Helper()
	_, source, _, _ := runtime.Caller(0)
	log, err := os.OpenFile(filepath.Join(p.dir, "log"), os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	c.must(err)
	defer func() { _ = log.Close() }()
	//nolint:noctx // The test's context ends before its cleanups, which still need the servers.
	cmd := exec.Command(filepath.Join(filepath.Dir(source), "../../hack/clickhouse.sh"), p.program, p.dir, strconv.Itoa(p.port))
	cmd.Stdout, cmd.Stderr = log, log
	c.must(cmd.Start())
	p.cmd = cmd
}

func (c *Cluster) await(p *process) {
	c.t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if p.serves(c.t.Context()) {
			return
		}
	}
	c.t.Fatalf("the %s did not start", p.program)
}

// finish shows the last of a failed test's logs, without the stack traces.
func (c *Cluster) finish(p *process) {
	if p.kill(); !c.t.Failed() {
		return
	}
	log, _ := os.ReadFile(filepath.Join(p.dir, "log"))
	var lines []string
	for line := range strings.Lines(string(log)) {
		if !strings.Contains(line, "[0x") && strings.TrimSpace(line) != "" {
			lines = append(lines, fmt.Sprintf("%.400s", strings.TrimSpace(line)))
		}
	}
	c.t.Logf("the log of the %s at %s ends:\n%s", p.program, p.address(), strings.Join(lines[max(len(lines)-8, 0):], "\n"))
}

func (p *process) address() string { return net.JoinHostPort("127.0.0.1", strconv.Itoa(p.port)) }

// serves asks more than whether the port is open. ZooKeeper listens before it takes sessions, and a server that
// it turns away at its start crashes on a statement ON CLUSTER.
func (p *process) serves(ctx context.Context) bool {
	if p.program == "server" {
		_, err := Query(ctx, "http://"+p.address(), "SELECT count() FROM system.zookeeper WHERE path = '/clickhouse/task_queue/ddl'")
		return err == nil
	}
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.address())
	if err != nil {
		return false
	}
	defer func() { _ = conn.Close() }()
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	_, _ = io.WriteString(conn, "srvr")
	status, _ := io.ReadAll(conn) // a failure of any step leaves it short
	return strings.Contains(string(status), "Mode: standalone")
}

func (p *process) kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill()
		_ = p.cmd.Wait() // it reports the signal
		p.cmd = nil
	}
}
