package screen

import (
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/labels"
	"github.com/scanner-operator/scanner-operator/runtime/sanctions"
)

// roots is the two lists as they bear on one network. It is never changed.
type roots struct {
	family chain.Family
	list   *sanctions.List
	labels *labels.Set
	keeper Sanctions
	// listed is the sanctioned addresses, and all those and the labelled roots. Both are sorted.
	listed, all []chain.Address
}

func (n *Network) currentRoots() *roots {
	list, set := n.screener.Sanctions.List(), n.screener.Labels.Set()
	n.rootsMu.Lock()
	defer n.rootsMu.Unlock()
	last := n.roots
	if last != nil && last.list == list && last.labels == set {
		return last
	}
	r := &roots{family: n.Family, list: list, labels: set, keeper: n.screener.Sanctions}
	switch {
	case last != nil && last.list == list:
		r.listed = last.listed
	case list == nil:
	case n.Family == chain.Solana:
		r.listed = list.Addresses(chain.Solana)
	default:
		// One key controls the same 20 bytes on EVM networks and on Tron, so a listing on either counts on both.
		r.listed = union(list.Addresses(chain.EVM), list.Addresses(chain.Tron))
	}
	if r.all = r.listed; set != nil {
		r.all = union(r.listed, set.Roots(n.Family))
	}
	// Mints come from the zero address, and label lists do name it.
	r.all = slices.DeleteFunc(slices.Clone(r.all), chain.Address.IsZero)
	n.roots = r
	return r
}

func union(lists ...[]chain.Address) []chain.Address {
	all := slices.Concat(lists...)
	slices.SortFunc(all, chain.Address.Compare)
	return slices.Compact(all)
}

func has(sorted []chain.Address, address chain.Address) bool {
	_, found := slices.BinarySearchFunc(sorted, address, chain.Address.Compare)
	return found
}

// Listed gives the network's sanctioned addresses, and false until the list is loaded.
// It returns the same slice for as long as the list is the same.
func (n *Network) Listed() ([]chain.Address, bool) {
	r := n.currentRoots()
	return r.listed, r.list != nil
}

// Party is what the lists say of an address.
type Party struct {
	Address chain.Address
	Listing *sanctions.Entry
	Label   *labels.Label

	roots *roots
}

// Party looks an address up in the lists.
func (n *Network) Party(address chain.Address) Party { return n.currentRoots().party(address) }

func (r *roots) party(address chain.Address) Party {
	p := Party{Address: address, roots: r}
	if has(r.listed, address) {
		entry, _ := r.list.Lookup(address)
		p.Listing = &entry
	}
	if r.labels != nil {
		if label, ok := r.labels.Lookup(r.family, address); ok {
			p.Label = new(label) // a copy, so that only a hit allocates
		}
	}
	return p
}

// Adverse reports whether the address's label speaks against it.
func (p Party) Adverse() bool { return p.Label != nil && p.Label.Class >= labels.Adverse }

// Service reports whether the address is labelled as a service.
func (p Party) Service() bool { return p.Label != nil && p.Label.Class == labels.Service }
