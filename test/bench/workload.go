package main

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// workload is a simulated chain of USDT transfers. Each block follows from the seed alone, so none is held in memory.
type workload struct {
	Seed      uint64
	Transfers int
	// HubShare is the share of payers and recipients that is drawn from Zipf's law; the rest is uniform.
	HubShare float64
	HeadTime int64
}

const (
	population   = 1_000_000
	perBlock     = 100
	firstBlock   = 20_000_001
	blockSeconds = 12
	listedCount  = 400
)

type payment struct {
	from, to, amount uint64
	tx               [32]byte
}

func (w workload) sized(transfers int) workload {
	w.Transfers, w.HeadTime = transfers, time.Now().Unix()
	return w
}

func (w workload) lastBlock() uint64 { return firstBlock + uint64(w.Transfers/perBlock) - 1 }

func (w workload) timeOf(block uint64) uint64 {
	return uint64(w.HeadTime) - (w.lastBlock()-block)*blockSeconds
}

func (w workload) payments(block uint64, visit func(index int, p *payment)) {
	if block < firstBlock {
		return
	}
	random := rand.New(rand.NewPCG(w.Seed, mix(block)))
	account := func() uint64 {
		if random.Float64() < w.HubShare {
			return uint64(math.Exp(random.Float64()*math.Log(population))) - 1
		}
		return random.Uint64N(population)
	}
	var p payment
	for i := range perBlock {
		// Half of the amounts are under 300 dollars, and one in a hundred is over 100,000.
		p.from, p.to, p.amount = account(), account(), 1+uint64(300e6*math.Exp(min(2.5*random.NormFloat64(), 14)))
		fill(p.tx[:], random.Uint64())
		visit(i, &p)
	}
}

// address is an account's, by its rank; 0 is the busiest.
func (w workload) address(rank uint64) (a chain.Address) {
	fill(a[8:], mix(w.Seed)+rank)
	clear(a[:12])
	return a
}

// sample picks accounts uniformly. Another stream picks others.
func (w workload) sample(stream uint64, n int) []string {
	random := rand.New(rand.NewPCG(w.Seed, stream))
	addresses := make([]string, n)
	for i := range addresses {
		addresses[i] = chain.EVM.Format(w.address(random.Uint64N(population)))
	}
	return addresses
}

func (w workload) listed() []string { return w.sample(1, listedCount) }

func (w workload) total() (sum chain.Sum) {
	for block := uint64(firstBlock); block <= w.lastBlock(); block++ {
		w.payments(block, func(_ int, p *payment) { sum.Add(&uint256.Int{p.amount}) })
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
