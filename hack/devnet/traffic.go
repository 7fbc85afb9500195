package devnet

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const (
	// dollar is one USDT or USDC in base units.
	dollar = 1_000_000
	// Amounts are log-normal: half are under $300, and one in a hundred is over $100,000.
	medianDollars = 300
	amountSpread  = 2.5
	maxDollars    = 500_000_000
	usdtShare     = 0.6
	// zipfSkew gives a few hubs a large share of all transfers, and most accounts only a handful.
	zipfSkew = 1.1
)

// Dollars is an amount of USDT or USDC.
func Dollars(n uint64) *uint256.Int { return uint256.NewInt(n * dollar) }

// Traffic makes simulated USDT and USDC transfers, the same ones for the same seed.
// It is not safe for concurrent use.
type Traffic struct {
	seed   uint64
	random *rand.Rand
	rank   *rand.Zipf
}

// NewTraffic makes traffic among so many accounts, two at least.
func NewTraffic(seed, accounts uint64) *Traffic {
	random := rand.New(rand.NewPCG(seed, accounts))
	return &Traffic{seed: seed, random: random, rank: rand.NewZipf(random, zipfSkew, 2, max(accounts, 2)-1)}
}

// Account returns an account by how busy it is; 0 is the largest hub.
func (t *Traffic) Account(rank uint64) chain.Address { return Account(fmt.Sprint(t.seed, rank)) }

// Next returns the next count transfers, to be mined.
func (t *Traffic) Next(count int) []Log {
	logs := make([]Log, count)
	for i := range logs {
		from, to := t.rank.Uint64(), t.rank.Uint64()
		for to == from {
			to = t.rank.Uint64()
		}
		token := USDC
		if t.random.Float64() < usdtShare {
			token = USDT
		}
		dollars := min(medianDollars*math.Exp(amountSpread*t.random.NormFloat64()), maxDollars)
		logs[i] = Transfer(token, t.Account(from), t.Account(to), uint256.NewInt(1+uint64(dollars*dollar)))
	}
	return logs
}
