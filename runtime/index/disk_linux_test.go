package index_test

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

func TestANearlyFullDiskStopsOnlyIngest(t *testing.T) {
	const size = 128 << 20
	dir := t.TempDir()
	if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, "size=128m"); errors.Is(err, syscall.EPERM) {
		t.Skip("mounting a small volume needs root")
	} else if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(dir, syscall.MNT_DETACH) })
	eth, payer, payee := rig.NewNetwork("ethereum", "USDT"), devnet.Account("payer"), devnet.Account("payee")
	eth.Config.History = 20 * time.Minute
	eth.Mine(eth.Pay(payer, payee, 1))
	eth.MineEmpty(50)
	eth.Mine(eth.Pay(payer, payee, 2))
	r := rig.Synced(t, rig.Options{Networks: []*rig.Network{eth}, Dir: dir})

	var usage syscall.Statfs_t
	ballast := filepath.Join(dir, "ballast")
	if err := syscall.Statfs(dir, &usage); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(ballast, make([]byte, usage.Bavail*uint64(usage.Bsize)-size/8), 0o600); err != nil {
		t.Fatal(err)
	}
	rig.Eventually(t, "the disk to count as full", func() bool { return r.Running.Status().DiskFull })
	tip := eth.Head().Number
	eth.MineEmpty(60)
	eth.Mine(eth.Pay(payer, payee, 3))
	// The first transfer leaves the kept history, and the third is not read.
	r.Await("/v1/transfers", "items.#", 1, "items.0.usd_amount", "2")
	r.Await("/v1/sync", "state", "DiskFull", "indexed_block", tip)
	rule, _ := json.Marshal(ops.NewRule{Address: chain.EVM.Format(payee)})
	if _, err := r.Caller.Call(t.Context(), ops.Call{Op: "add-rule", Body: rule, REST: true}); err != nil {
		t.Errorf("a watchlist write: %v", err)
	}

	if err := os.Remove(ballast); err != nil {
		t.Fatal(err)
	}
	r.AwaitSync()
	r.Get("/v1/transfers").Want("items.#", 2, "items.0.usd_amount", "3")
}
