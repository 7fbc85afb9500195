// Package sim is what the benchmarks share: a simulated chain, its node, and the processes that are measured.
package sim

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Workload is a simulated chain of USDT transfers. Each block follows from the seed alone, so none is held in memory.
type Workload struct {
	Seed      uint64
	Transfers int
	// HubShare is the share of payers and recipients that is drawn from Zipf's law; the rest is uniform.
	HubShare float64
	HeadTime int64
}

// The shape of every chain.
const (
	Population   = 1_000_000
	PerBlock     = 100
	FirstBlock   = 20_000_001
	blockSeconds = 12
	ListedCount  = 400
)

// Payment is a transfer between two accounts, by their ranks.
type Payment struct {
	From, To, Amount uint64
	Tx               [32]byte
}

// Sized gives a chain of so many transfers that ends now.
func (w Workload) Sized(transfers int) Workload {
	w.Transfers, w.HeadTime = transfers, time.Now().Unix()
	return w
}

// LastBlock is the head.
func (w Workload) LastBlock() uint64 { return FirstBlock + uint64(w.Transfers/PerBlock) - 1 }

// TimeOf is a block's, in Unix seconds.
func (w Workload) TimeOf(block uint64) uint64 {
	return uint64(w.HeadTime) - (w.LastBlock()-block)*blockSeconds
}

// Payments visits a block's transfers.
func (w Workload) Payments(block uint64, visit func(index int, p *Payment)) {
	if block < FirstBlock {
		return
	}
	random := rand.New(rand.NewPCG(w.Seed, mix(block)))
	account := func() uint64 {
		if random.Float64() < w.HubShare {
			return uint64(math.Exp(random.Float64()*math.Log(Population))) - 1
		}
		return random.Uint64N(Population)
	}
	var p Payment
	for i := range PerBlock {
		// Half of the amounts are under 300 dollars, and one in a hundred is over 100,000.
		p.From, p.To, p.Amount = account(), account(), 1+uint64(300e6*math.Exp(min(2.5*random.NormFloat64(), 14)))
		fill(p.Tx[:], random.Uint64())
		visit(i, &p)
	}
}

// Address is an account's, by its rank; 0 is the busiest.
func (w Workload) Address(rank uint64) (a chain.Address) {
	fill(a[8:], mix(w.Seed)+rank)
	clear(a[:12])
	return a
}

// Sample picks accounts uniformly. Another stream picks others.
func (w Workload) Sample(stream uint64, n int) []string {
	random := rand.New(rand.NewPCG(w.Seed, stream))
	addresses := make([]string, n)
	for i := range addresses {
		addresses[i] = chain.EVM.Format(w.Address(random.Uint64N(Population)))
	}
	return addresses
}

// HubEvery is how rare hubs are in a mix.
const HubEvery = 20

// Mix is a sample in which every twentieth account is a hub: from the busiest to the thousandth, spaced geometrically, and none twice.
func (w Workload) Mix(stream uint64, n int) []string {
	addresses := w.Sample(stream, n)
	for i, rank := HubEvery-1, -1.0; i < n; i += HubEvery {
		rank = max(rank+1, math.Floor(math.Pow(1000, float64(i+1-HubEvery)/float64(n)))-1)
		addresses[i] = chain.EVM.Format(w.Address(uint64(rank)))
	}
	return addresses
}

// Grown gives the same chain with more transfers at its end, which lie in the future.
func (w Workload) Grown(transfers int) Workload {
	w.Transfers, w.HeadTime = w.Transfers+transfers, w.HeadTime+int64(transfers/PerBlock*blockSeconds)
	return w
}

// Listed is the sanctioned accounts.
func (w Workload) Listed() []string { return w.Sample(1, ListedCount) }

// Total is the sum of all transfers.
func (w Workload) Total() (sum chain.Sum) {
	for block := uint64(FirstBlock); block <= w.LastBlock(); block++ {
		w.Payments(block, func(_ int, p *Payment) { sum.Add(&uint256.Int{p.Amount}) })
	}
	return sum
}

// mix is SplitMix64's output function.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func fill(b []byte, seed uint64) {
	for i := 0; i < len(b); i += 8 {
		seed = mix(seed + 0x9e3779b97f4a7c15)
		binary.BigEndian.PutUint64(b[i:], seed)
	}
}
