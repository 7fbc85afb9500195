// Package labels keeps what attribution lists say of addresses: who holds them, and in what role.
package labels

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Label is what one list says of one address.
type Label struct {
	Address chain.Address `json:"address"`
	// Family is that of the shape in which the address was listed.
	Family chain.Family `json:"family"`
	Name   string       `json:"name,omitempty"`
	// Category is the list's own word that decided Class, in lower case.
	Category string `json:"category,omitempty"`
	// Source names the list. It is never a URL, so it can be shown to anyone.
	Source string `json:"source,omitempty"`
	Class  Class  `json:"class,omitempty"`
}

// holdsOn carries blame across EVM and Tron, where the same 20 bytes belong to one key. It does not carry
// the trust put in a service, which need not run on both.
func (l Label) holdsOn(family chain.Family) bool {
	return l.Family == family || l.Class >= Adverse && l.Family.AddressSize() == family.AddressSize()
}

// nameEnd ends each name in Set.names, so that no match spans two.
const nameEnd = "\x00"

// Set is one state of the labels. It never changes, and callers must not change the slices it returns.
type Set struct {
	// labels are sorted by address, and the gravest first.
	labels  []Label
	roots   map[chain.Family][]chain.Address
	sources []string
	// names holds every name in lower case, so that a search is one pass over one string.
	// That of labels[i] stops at ends[i].
	names string
	ends  []int
}

// NewSet makes a set of labels whose classes are already decided.
func NewSet(labels []Label) *Set { return build(merge(slices.Clone(labels))) }

// merge sorts labels in place, and drops repeats.
func merge(labels []Label) []Label {
	for i, l := range labels {
		if l.Address.IsZero() { // a list that blames it would taint every mint
			labels[i].Class = Other
		}
	}
	slices.SortFunc(labels, func(a, b Label) int {
		if order := a.Address.Compare(b.Address); order != 0 {
			return order
		}
		return cmp.Or(cmp.Compare(b.Class, a.Class), cmp.Compare(a.Family, b.Family),
			cmp.Compare(a.Name, b.Name), cmp.Compare(a.Category, b.Category), cmp.Compare(a.Source, b.Source))
	})
	return slices.Compact(labels)
}

func build(merged []Label) *Set {
	s := &Set{labels: merged, roots: map[chain.Family][]chain.Address{}, ends: make([]int, len(merged))}
	var names strings.Builder
	sources := map[string]bool{}
	for i, l := range merged {
		names.WriteString(strings.ToLower(l.Name))
		names.WriteString(nameEnd)
		s.ends[i], sources[l.Source] = names.Len(), true
	}
	delete(sources, "")
	s.names, s.sources = names.String(), append([]string{}, slices.Sorted(maps.Keys(sources))...)
	for _, family := range []chain.Family{chain.EVM, chain.Tron, chain.Solana} {
		var roots []chain.Address
		for _, l := range merged {
			if l.Class == Root && l.holdsOn(family) {
				roots = append(roots, l.Address)
			}
		}
		s.roots[family] = slices.Compact(roots)
	}
	return s
}

// Lookup gives the gravest label of an address, and among equals one listed in the family's own shape.
func (s *Set) Lookup(family chain.Family, address chain.Address) (best Label, found bool) {
	first, _ := slices.BinarySearchFunc(s.labels, address, func(l Label, a chain.Address) int { return l.Address.Compare(a) })
	for _, l := range s.labels[first:] {
		switch {
		case l.Address != address || found && l.Class < best.Class:
			return best, found
		case l.Family == family:
			return l, true
		case !found && l.holdsOn(family):
			best, found = l, true
		}
	}
	return best, found
}

// Roots returns, sorted, the addresses for which Lookup gives a Root in that family.
func (s *Set) Roots(family chain.Family) []chain.Address { return slices.Clip(s.roots[family]) }

// Sources returns the names of the lists that gave a label, sorted and never nil.
func (s *Set) Sources() []string { return slices.Clip(s.sources) }

// Search returns, in the order of their addresses, up to limit labels whose name holds the text in any letter case.
func (s *Set) Search(text string, limit int) []Label {
	text = strings.ToLower(strings.Join(strings.Fields(text), " "))
	if text == "" || strings.Contains(text, nameEnd) {
		return nil
	}
	var found []Label
	for from := 0; len(found) < limit; {
		at := strings.Index(s.names[from:], text)
		if at < 0 {
			break
		}
		i, _ := slices.BinarySearch(s.ends, from+at+1)
		found, from = append(found, s.labels[i]), s.ends[i]
	}
	return found
}
