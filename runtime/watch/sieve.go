package watch

import (
	"sync/atomic"

	"github.com/cespare/xxhash/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// sieve is a Bloom filter of the watched addresses. It spares nearly every transfer its decoding and a look in
// the rules' map. A deleted rule's address stays in it, which costs only such a look.
type sieve [1 << 16]atomic.Uint64

// place puts both of an address's bits in one word, so that a test is one read of memory.
func (s *sieve) place(address chain.Address) (word *atomic.Uint64, bits uint64) {
	hash := xxhash.Sum64(address[:])
	return &s[uint16(hash)], 1<<(hash>>16&63) | 1<<(hash>>22&63)
}

func (s *sieve) add(address chain.Address) {
	word, bits := s.place(address)
	word.Or(bits)
}

func (s *sieve) mayHave(address chain.Address) bool {
	word, bits := s.place(address)
	return word.Load()&bits == bits
}
