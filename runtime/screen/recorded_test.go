package screen_test

import (
	"encoding/json"
	"net/url"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

// extracted reads another project's extraction of the list, so that our parser does not choose what is tested.
func extracted(t *testing.T, folder string) map[chain.Family][]chain.Address {
	paths, _ := filepath.Glob(recorded.Path(t, folder+"/*.txt"))
	found := map[chain.Family][]chain.Address{}
	for _, path := range paths {
		for text := range strings.FieldsSeq(string(recorded.Read(t, folder+"/"+filepath.Base(path)))) {
			if family, a, err := chain.ParseAddress(text); err == nil && !slices.Contains(found[family], a) {
				found[family] = append(found[family], a)
			}
		}
	}
	return found
}

func spellings(family chain.Family, a chain.Address) []string {
	digits := hex(a)[2:]
	forms := []string{family.Format(a), " " + family.Format(a) + "\r\n", "\u00a0" + family.Format(a) + "\t"}
	if family == chain.Solana {
		return forms
	}
	checksummed, hash := []byte(digits), devnet.Keccak(digits).String()[2:]
	for i, c := range checksummed {
		if c >= 'a' && hash[i] >= '8' {
			checksummed[i] -= 'a' - 'A'
		}
	}
	upper := strings.ToUpper(digits)
	return append(forms, "0x"+digits, "0x"+string(checksummed), "0x"+upper, "0X"+upper, digits, "41"+digits, "41"+upper, chain.Tron.Format(a))
}

func TestTheRealListInEverySpelling(t *testing.T) {
	current, old := extracted(t, "ofac/lists-2025-11-19"), extracted(t, "ofac/lists-2024-09-27")
	r := rig.Synced(t, rig.Options{
		Networks:  []*rig.Network{ethereum(), rig.NewNetwork("tron", "USDT"), rig.NewNetwork("solana", "USDC")},
		Sanctions: rig.NewList(string(recorded.Read(t, "ofac/sdn_advanced-2025-11-19-cut.xml.gz"))),
		Index:     func(c *config.Index) { c.Sanctions.Refresh = time.Hour },
	})
	r.Get("/v1/sanctions").Want("evm_count", len(current[chain.EVM]), "tron_count", len(current[chain.Tron]), "solana_count", len(current[chain.Solana]), "total", 190)
	for family, addresses := range current {
		for _, a := range addresses {
			for _, text := range spellings(family, a) {
				r.Get("/v1/addresses/"+url.PathEscape(text)+"/risk").Want("tier", "severe", "exposure", "sanctioned")
			}
			reply := r.Get("/v1/addresses/"+family.Format(a)+"/compliance").Want("sanctioned", true)
			if c := rig.As[ops.Compliance](reply); c.Name == "" || len(c.Programmes) == 0 {
				t.Errorf("no party or programme: %v", reply)
			}
		}
	}
	delisted := slices.DeleteFunc(old[chain.EVM], func(a chain.Address) bool { return slices.Contains(current[chain.EVM], a) })
	if len(delisted) != 90 {
		t.Fatalf("%d addresses were delisted", len(delisted))
	}
	for _, a := range delisted {
		r.Get(about(a, "risk")).Want("tier", "none", "party.sanctioned", false)
	}
}

func TestRecordedTronActs(t *testing.T) {
	var events []struct {
		RPCLog struct {
			Address, Data   string
			Topics          []devnet.Hash
			TransactionHash devnet.Hash
		}
	}
	if err := json.Unmarshal(recorded.Read(t, "tron/usdt-freeze-events.json"), &events); err != nil {
		t.Fatal(err)
	}
	n := rig.NewNetwork("tron", "USDT")
	released := "TMk5ji4vTGZG8E1RnKEYvaK6kgNobLSTtE"
	// The freeze that the recorded unfreeze lifts was not recorded, so this one is synthetic.
	n.Mine(devnet.TetherIndexed.Freeze(devnet.TronUSDT, parse(released)))
	for _, e := range events {
		log := devnet.Raw(parse(e.RPCLog.Address), nil, e.RPCLog.Topics...)
		var word devnet.Hash
		if log.Tx = e.RPCLog.TransactionHash; word.UnmarshalText([]byte(e.RPCLog.Data)) == nil {
			log.Data = word[:]
		}
		n.Mine(log)
	}
	r := synced(t, n)
	for address, want := range map[string][2]string{
		"TTkHW4ak7CQYHsYXuCuuQUJYyAdb7RkycE": {"frozen", "high"}, "THvX6FFfKK6ZsVB4ArtYTFR4SSMU2S11Gu": {"seized", "high"}, released: {"clear", "none"},
	} {
		r.Get("/v1/addresses/"+address+"/compliance").Want("freeze.0.status", want[0])
		r.Get("/v1/addresses/"+address+"/risk").Want("tier", want[1])
	}
	r.Get("/v1/freezes").Want("issuers.0.seized_usd", "480325.649852", "issuers.0.frozen_now", 2)
}
