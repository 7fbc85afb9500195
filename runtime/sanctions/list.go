// Package sanctions keeps the addresses of OFAC's SDN list, read from the official file or from lists made of it.
package sanctions

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Entry is a listed address.
type Entry struct {
	Address chain.Address `json:"address"`
	// Family is that of the shape in which the address was listed.
	Family chain.Family `json:"family"`
	// Name is the listed party's, if the source gives it. Several parties are joined by "; ".
	Name string `json:"name,omitempty"`
	// Programmes are OFAC's codes, such as CYBER2, sorted.
	Programmes []string `json:"programmes,omitempty"`
}

// List is one state of the list. It never changes, and callers must not change the slices it returns.
type List struct {
	entries   map[chain.Address]Entry
	addresses map[chain.Family][]chain.Address
	updatedAt time.Time
}

// NewList makes a list dated now.
func NewList(entries []Entry) *List { return build(merge(entries), time.Now().UTC()) }

func build(merged []Entry, updatedAt time.Time) *List {
	l := &List{
		entries:   make(map[chain.Address]Entry, len(merged)),
		addresses: map[chain.Family][]chain.Address{},
		updatedAt: updatedAt,
	}
	for _, e := range merged {
		l.addresses[e.Family] = append(l.addresses[e.Family], e.Address)
		if twin, ok := l.entries[e.Address]; ok {
			e = combine([]Entry{twin, e})
		}
		l.entries[e.Address] = e
	}
	return l
}

// Lookup finds an address. An EVM and a Tron address with the same 20 bytes belong to one key, so either
// listing matches both. If both are listed, the entry's family is EVM.
func (l *List) Lookup(address chain.Address) (Entry, bool) {
	e, ok := l.entries[address]
	return e, ok
}

// Addresses returns those listed in the family's shape, sorted.
func (l *List) Addresses(family chain.Family) []chain.Address {
	return slices.Clip(l.addresses[family])
}

// Count is the number of addresses listed in the family's shape.
func (l *List) Count(family chain.Family) int { return len(l.addresses[family]) }

// UpdatedAt is when the entries last changed: the date of issue of the file that changed them, or, for
// sources without one, the time of that load.
func (l *List) UpdatedAt() time.Time { return l.updatedAt }

// merge sorts entries, and leaves one for each address and family.
func merge(entries []Entry) []Entry {
	order := func(a, b Entry) int { return cmp.Or(a.Address.Compare(b.Address), cmp.Compare(a.Family, b.Family)) }
	rest := slices.SortedFunc(slices.Values(entries), order)
	var merged []Entry
	for len(rest) > 0 {
		n := 1
		for n < len(rest) && order(rest[0], rest[n]) == 0 {
			n++
		}
		merged, rest = append(merged, combine(rest[:n])), rest[n:]
	}
	return merged
}

// combine gives the first entry the names and programmes of all.
func combine(same []Entry) Entry {
	var names, programmes []string
	for _, e := range same {
		names, programmes = append(names, e.Name), append(programmes, e.Programmes...)
	}
	e := same[0]
	e.Name, e.Programmes = strings.Join(distinct(names), "; "), distinct(programmes)
	return e
}

func distinct(values []string) []string {
	values = slices.DeleteFunc(values, func(v string) bool { return v == "" })
	if len(values) == 0 {
		return nil
	}
	slices.Sort(values)
	return slices.Compact(values)
}
