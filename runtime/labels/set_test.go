package labels

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

func TestSetAgreesWithAScan(t *testing.T) {
	families := []chain.Family{chain.EVM, chain.Tron, chain.Solana}
	addresses := []chain.Address{{31: 1}, {31: 2}, {31: 3}}
	rapid.Check(t, func(t *rapid.T) {
		all := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) Label {
			return Label{
				Address: rapid.SampledFrom(addresses).Draw(t, "address"), Family: rapid.SampledFrom(families).Draw(t, "family"),
				Name: rapid.StringMatching("[aAéÉİ]{0,4}").Draw(t, "name"), Class: Class(rapid.Uint8Max(uint8(Root)).Draw(t, "class")),
			}
		}), rapid.ID).Draw(t, "labels")
		set := NewSet(all)
		for _, family := range families {
			var roots []chain.Address
			for _, address := range addresses {
				holding := slices.DeleteFunc(slices.Clone(all), func(l Label) bool {
					crosses := (l.Class == Root || l.Class == Adverse) && l.Family != chain.Solana && family != chain.Solana
					return l.Address != address || l.Family != family && !crosses
				})
				got, ok := set.Lookup(family, address)
				if ok != (len(holding) > 0) || ok && !slices.Contains(holding, got) ||
					slices.ContainsFunc(holding, func(l Label) bool { return l.Class > got.Class }) {
					t.Fatalf("%s: got %+v of %+v", family, got, holding)
				}
				if got.Class == Root {
					roots = append(roots, address)
				}
			}
			if got := set.Roots(family); !slices.Equal(got, roots) {
				t.Fatalf("%s roots: got %v, want %v", family, got, roots)
			}
		}
		text, limit := rapid.StringMatching("[aAéÉ]{1,3}").Draw(t, "text"), rapid.IntRange(0, 9).Draw(t, "limit")
		want := slices.DeleteFunc(merge(all), func(l Label) bool { return !strings.Contains(strings.ToLower(l.Name), strings.ToLower(text)) })
		if got := set.Search(text, limit); !slices.Equal(got, want[:min(limit, len(want))]) {
			t.Fatalf("search: got %+v of %+v", got, want)
		}
	})
}

func TestZeroAddressIsNoRoot(t *testing.T) {
	if roots := NewSet([]Label{{Family: chain.EVM, Class: Root}}).Roots(chain.EVM); len(roots) > 0 {
		t.Errorf("roots %v", roots)
	}
}

func TestRecordedTags(t *testing.T) {
	all, warnings := mustParse(t, string(recorded.Read(t, "attribution/graphsense-tags.csv")))
	counts := map[string]int{}
	for _, l := range all {
		counts[string(l.Family)]++
		counts[l.Class.String()]++
	}
	// The file has 100 mixer and 6 hack tags, and 823 exchange and 145 gambling tags.
	const want = "map[adverse:2794 evm:3823 root:106 service:968 solana:18 tron:27]"
	if got := fmt.Sprint(counts); got != want || warnings != "" {
		t.Errorf("got %s with warnings %q", got, warnings)
	}
	set := NewSet(all)
	if sources := set.Sources(); len(sources) != 15 || !slices.IsSorted(sources) {
		t.Errorf("sources %q", sources)
	}
	// Another pack gives this address a milder label.
	thief := label("0x098B716B8Aaf21512996dC57EB0615e2383E2f96", "Ronin bridge exploiter", "service_hack", "ronin_bridge", Root)
	if got, _ := set.Lookup(chain.Tron, thief.Address); got != thief {
		t.Errorf("got %+v", got)
	}
	if found := set.Search("RONIN bridge", 10); len(found) != 6 {
		t.Errorf("found %+v", found)
	}
}

func BenchmarkSearchMiss(b *testing.B) {
	all := make([]Label, 500_000)
	for i := range all {
		all[i] = Label{Family: chain.EVM, Name: fmt.Sprint("Synthetic exchange deposit ", i)}
		binary.BigEndian.PutUint32(all[i].Address[28:], uint32(i))
	}
	set := NewSet(all)
	for b.Loop() {
		if len(set.Search("exchange hot", 20)) > 0 {
			b.Fatal("found a label")
		}
	}
}
