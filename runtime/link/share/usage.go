package share

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"time"
)

// MaxAccounts is how many of a tenant's budgets a Report tells of, and its Board follows: the busiest.
// The others are limited by each replica alone, until they are among the busiest.
const MaxAccounts = 1 << 11

// Limit is the size of a budget.
type Limit struct {
	PerMinute int `json:"perMinute"`
	Burst     int `json:"burst"`
}

// PerSecond is the sustained rate.
func (l Limit) PerSecond() float64 { return float64(l.PerMinute) / 60 }

// Use is what a replica saw of one budget since its last Report. It is told once, whether or not it arrives,
// so nothing is charged twice, and what was spent while the index was away is not charged later.
type Use struct {
	// Account is a fingerprint, which keeps the clients' addresses from the index.
	Account uint64 `json:"account"`
	Limit
	// Asked counts the requests, and Spent what the admitted ones cost.
	Asked uint32 `json:"asked"`
	Spent uint32 `json:"spent"`
}

// Strain tells of a budget that the replicas must divide, since together they are asked for more than it has.
type Strain struct {
	Account uint64 `json:"account"`
	Limit
	// Demand is that of all replicas. Each refills at its own part of the rate.
	Demand float64 `json:"demand"`
	// Debt is how many requests too many they have admitted. None admits another until that is paid off.
	Debt float64 `json:"debt,omitempty"`
	// Spare is how much of the burst they have left unused. Each may spend its own part.
	Spare float64 `json:"spare,omitempty"`
}

// demandMemory is long enough to even out the moments at which replicas report.
const demandMemory = 4 * Interval

// Fade ages a demand, which is a count of requests in which older ones weigh less.
func Fade(demand float64, elapsed time.Duration) float64 {
	return demand * math.Exp(-max(elapsed, 0).Seconds()/demandMemory.Seconds())
}

// OwnDemand adds an interval's requests to a replica's demand. It rises at once where it can, so that a client
// who has moved to this replica is not held to the small part that it had there before.
func OwnDemand(demand float64, asked uint32) float64 {
	return max(demand+float64(asked), float64(asked)*float64(demandMemory/Interval))
}

// tally is one budget across all replicas, as a leaky bucket.
type tally struct {
	Limit
	level, demand float64
}

// tallies is the board's part.
type tallies struct {
	accounts map[uint64]*tally
	at       time.Time
}

func (t *tallies) exchange(told []Use, now time.Time) []Strain {
	t.age(now)
	for _, use := range told[:min(len(told), MaxAccounts)] {
		if use.PerMinute < 1 || use.Burst < 1 {
			continue
		}
		account := t.accounts[use.Account]
		if account == nil {
			account = &tally{}
			t.accounts[use.Account] = account
		}
		account.Limit = use.Limit
		account.level += float64(use.Spent)
		account.demand += float64(use.Asked)
	}
	t.keepBusiest()

	var strains []Strain
	for id, a := range t.accounts {
		// Spending arrives an interval's worth at a time, and that much is no excess.
		debt := max(0, a.level-float64(a.Burst)-a.PerSecond()*Interval.Seconds())
		if debt > 0 || a.demand > a.PerSecond()*demandMemory.Seconds() {
			strains = append(strains, Strain{id, a.Limit, a.demand, debt, max(0, float64(a.Burst)-a.level)})
		}
	}
	return strains
}

func (t *tallies) age(now time.Time) {
	elapsed := max(now.Sub(t.at), 0)
	t.at = now
	fade := Fade(1, elapsed)
	for id, a := range t.accounts {
		a.level, a.demand = max(0, a.level-a.PerSecond()*elapsed.Seconds()), a.demand*fade
		if a.level == 0 && a.demand < 0.5 {
			delete(t.accounts, id)
		}
	}
	if len(t.accounts) == 0 { // a map never shrinks
		t.accounts = map[uint64]*tally{}
	}
}

func (t *tallies) keepBusiest() {
	if len(t.accounts) <= MaxAccounts {
		return
	}
	weight := func(id uint64) float64 { return t.accounts[id].level + t.accounts[id].demand }
	ids := slices.SortedFunc(maps.Keys(t.accounts), func(a, b uint64) int { return cmp.Compare(weight(b), weight(a)) })
	for _, id := range ids[MaxAccounts:] {
		delete(t.accounts, id)
	}
}
