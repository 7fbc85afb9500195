package clickhouse_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/chtest"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

const finality = 6

var (
	hex        = chain.EVM.Format
	root       = devnet.Account("root")
	usdt, dai  = chain.Known("ethereum").Token("USDT").Address, chain.Known("ethereum").Token("DAI").Address
	busy, idle = accounts("busy", 16), accounts("idle", 8)
	// Root pays each sink one coin in every block of every fork, so a lost, doubled or orphaned row shows at any moment.
	sinks = accounts("sink", 4)
)

func accounts(name string, n int) (all []chain.Address) {
	for i := range n {
		all = append(all, devnet.Account(fmt.Sprint(name, i)))
	}
	return all
}

// world is one chain, and an instance of it on each store. Root is listed. The idle move nothing after the start.
type world struct {
	t                  *testing.T
	cluster            *chtest.Cluster
	network            *rig.Network
	pebble, clickhouse *rig.Rig
	random             *rand.Rand
	// first is the first block with transfers.
	first uint64
	grown time.Time
}

func newWorld(t *testing.T) *world {
	w := &world{
		t: t, cluster: chtest.StartCluster(t), random: rand.New(rand.NewPCG(1, 10)),
		network: rig.NewNetworkAt(time.Now().Add(-10*24*time.Hour), "ethereum", "USDT", "DAI"),
	}
	start := w.network.Head()
	w.first = start.Number + 1
	for i := range 40 {
		// Taint reaches the first four of the idle over up to three hops, and the others pay only each other.
		logs := append(w.block(), w.network.Pay(root, idle[0], 900), w.network.Pay(idle[i%3], idle[i%3+1], 500), w.network.Pay(idle[4+i%4], idle[4+(i+1)%4], 70))
		w.network.MineAt(start.Time.Add(time.Duration(i+1)*5*time.Hour), logs...)
	}
	for range finality {
		w.mine()
	}
	w.network.SetFinality(finality)
	w.network.Config.StaleAfter = time.Hour
	options := rig.Options{
		Networks: []*rig.Network{w.network}, Sanctions: rig.Listing(hex(root)), Labels: rig.Labelling(hex(busy[0]), "exchange"),
		Front: rig.WithKeys(rig.Key),
	}
	w.pebble = rig.Synced(t, options)
	options.Index = func(c *config.Index) { c.ClickHouse = &w.cluster.Config }
	w.clickhouse = rig.Synced(t, options)
	return w
}

func (w *world) block() (logs []devnet.Log) {
	for _, sink := range sinks {
		logs = append(logs, w.network.Pay(root, sink, 1))
	}
	anyone := func() chain.Address { return busy[w.random.IntN(len(busy))] }
	for range w.random.IntN(6) {
		switch w.random.IntN(16) {
		case 0:
			logs = append(logs, w.network.Pay(root, busy[w.random.IntN(4)], 1+w.random.Uint64N(5000)))
		case 1:
			logs = append(logs, devnet.Approval(usdt, anyone(), anyone(), devnet.Dollars(1000*w.random.Uint64N(3))))
		case 2:
			logs = append(logs, devnet.Tether.Freeze(usdt, busy[12+w.random.IntN(4)]))
		case 3:
			logs = append(logs, devnet.Tether.Unfreeze(usdt, busy[12+w.random.IntN(4)]))
		case 4, 5:
			logs = append(logs, devnet.Transfer(dai, anyone(), anyone(), new(uint256.Int).Lsh(uint256.NewInt(w.random.Uint64()), 16)))
		default:
			logs = append(logs, w.network.Pay(anyone(), anyone(), w.random.Uint64N(5000)))
		}
	}
	return logs
}

func (w *world) mine() { w.network.MineAt(time.Now(), w.block()...) }

// grow mines a block if one is due, and now and then forks. Reads call it, so that a crowded machine gets no longer chain.
func (w *world) grow() {
	if time.Since(w.grown) < time.Second/4 {
		return
	}
	if w.grown = time.Now(); w.network.Head().Number%8 == 0 {
		w.network.Reorg(2, w.block(), w.block())
	}
	w.mine()
}

func about(a chain.Address, skill string) string { return "/v1/addresses/" + hex(a) + skill }
