package watch

import (
	"flag"
	"os"
	"reflect"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
	tenantpebble "github.com/scanner-operator/scanner-operator/runtime/tenant/pebble"
)

var writeFormat = flag.Bool("write-format", false, "write the synthetic store under testdata; never for a format that was released")

func TestATenantStoreOfFormat1StillOpens(t *testing.T) {
	const kept, owner = "testdata/format1", "uid/acme"
	at := time.Unix(1_700_000_000, 0).UTC()
	grants := []link.Grant{{Tenant: owner, CredentialHash: "hash", Networks: []string{"ethereum"}, Adopts: []string{"old/acme"}}}
	rule := &Rule{
		Tenant: owner, ID: "17979cfe362a0000abcdefgh", Family: chain.EVM, Address: chain.Address{12: 1, 31: 2}, After: map[int64]uint64{1: 90}, NotBefore: 7,
		Events: Events, MinUSD: 1.5, URL: "https://hooks.example/a", Secret: "whsec_c3ludGhldGlj", Created: at, Listed: true, Listings: 2,
	}
	// The ids are digests, which have to come out the same, or an upgrade would retract and repeat pending alerts.
	told := fire(rule, Alert{
		Sequence: 3, Event: OnFreeze, Created: at, ChainID: 1, ChainSlug: "ethereum", TxHash: "0x01", BlockNumber: 101, BlockTime: at, Token: "USDT",
		Payer: "0x02", Recipient: "0x03", Amount: "4", Decimals: 6, Action: "freeze", ProposalID: "5", Name: "Nobody", Programmes: []string{"TEST"},
	}, int64(1), chain.Position{Block: 101, Index: 2, Tie: 3}, chain.Fork(4)).as(Pending)
	owed := &delivery{firing: told, Lane: laneOf(rule), Due: at, Attempts: 2}
	want := tenant.Changes{
		rule.key(): rule, alertKey(owner, 3): &told.Alert, sequenceKey(owner): new(uint64(3)),
		deliveryKey(owed.Lane, at, told.Alert.ID): owed, openOn(1) + told.Alert.EventID: &told, markKey(1): new(uint64(100)),
	}
	if *writeFormat {
		must(t, os.RemoveAll(kept))
		s, err := tenantpebble.Open(vfs.Default, kept, logr.Discard())
		must(t, err)
		must(t, s.SetGrants(grants))
		must(t, s.Write(want))
		must(t, s.Close())
	}

	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(kept)))
	s, err := tenantpebble.Open(vfs.Default, dir, logr.Discard())
	must(t, err)
	defer func() { must(t, s.Close()) }()
	same := func(what string, got, want any) {
		t.Helper()
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
		}
	}
	for key, value := range want {
		got := reflect.New(reflect.TypeOf(value).Elem()).Interface()
		must(t, s.Get(key, got))
		same(key, got, value)
	}
	stored, err := s.Grants()
	must(t, err)
	same("grants", stored, grants)
	w, err := Open(s, config.Watchlists{}, logr.Discard())
	must(t, err)
	same("watched", w.byAddress, map[chain.Address][]*Rule{rule.Address: {rule}})
}
