package pebble

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/internal/stored"
)

// meta is fixed when a ledger is made, but for Tokens, which only grows.
type meta struct {
	Version  int   `json:"version"`
	ChainID  int64 `json:"chainID"`
	PageBits int   `json:"pageBits"`
	// Tokens gives each token the id of its place, counting from 1.
	Tokens []chain.Address `json:"tokens"`
	// Salt keys the peers, so that nobody can make an address that passes for another.
	Salt uint64 `json:"salt"`
	// Unposted is set during a migration, to the first block whose postings are missing.
	Unposted *uint64 `json:"unposted,omitempty"`
}

// format is what it takes to read and write one ledger's keys and values. It does not change once the ledger is open.
type format struct {
	meta
	addressSize, txSize int
}

func newMeta(network *chain.Network) meta {
	blocksInAnHour := uint64(max(time.Hour/network.BlockTime, 1))
	return meta{Version: formatVersion, ChainID: network.ID, PageBits: min(bits.Len64(blocksInAnHour)-1, maxPageBits), Salt: newSalt()}
}

func newSalt() uint64 { return rand.Uint64() } // the generator is ChaCha8, seeded by the system

// formatFor checks that the ledger is the network's, and gives ids to the network's new tokens.
func formatFor(m meta, network *chain.Network) (*format, error) {
	if err := stored.CheckFormat("it", m.Version, formatVersion); err != nil {
		return nil, err
	}
	if m.ChainID != network.ID {
		return nil, fmt.Errorf("it holds chain %d, not %d", m.ChainID, network.ID)
	}
	for _, t := range network.Tokens {
		if !slices.Contains(m.Tokens, t.Address) {
			m.Tokens = append(m.Tokens, t.Address)
		}
	}
	if len(m.Tokens) > math.MaxUint8 {
		return nil, errors.New("it would hold more than 255 tokens, counting those enabled in the past")
	}
	return &format{meta: m, addressSize: network.Family.AddressSize(), txSize: network.Family.TxSize()}, nil
}

// tokenID is 0 for a token that was never enabled.
func (f *format) tokenID(token *chain.Address) uint8 {
	for i := range f.Tokens {
		if f.Tokens[i] == *token {
			return uint8(i + 1)
		}
	}
	return 0
}

// tokenSet is indexed by token id.
type tokenSet [256]bool

func (f *format) tokenSet(tokens []*chain.Token) *tokenSet {
	var set tokenSet
	for _, t := range tokens {
		set[f.tokenID(&t.Address)] = true
	}
	return &set
}

func (f *format) pageOf(block uint64) uint64 { return block >> f.PageBits }

func (f *format) pagesOf(blocks chain.Range) chain.Range {
	return chain.Range{From: f.pageOf(blocks.From), To: f.pageOf(blocks.To)}
}

func (f *format) blocksOf(page uint64) chain.Range {
	return chain.Between(page<<f.PageBits, (page+1)<<f.PageBits)
}
