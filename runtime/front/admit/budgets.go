package admit

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"github.com/scanner-operator/scanner-operator/runtime/link/share"
)

// maxAccounts bounds the budgets' memory at about 15 MiB. The account that is dropped is
// the one that has been idle longest, and its client starts again with a full burst.
const maxAccounts = 1 << 16

// partLasts spans one late exchange. After it a replica has the whole rate again:
// the strain is over, or the index is away.
const partLasts = 5 * share.Interval / 2

// bucket is a token bucket that can be in debt, and be refilled at a part of its rate.
type bucket struct {
	limit  share.Limit
	tokens float64
	at     time.Time
	// crowd is the demand of all replicas, and holds for partLeft from at.
	crowd    float64
	partLeft time.Duration
	// demand is as of at. It has the requests that were told, and asked and spent have the rest.
	demand       float64
	asked, spent uint32
}

// part is how much of the rate is this replica's.
func (b *bucket) part() float64 {
	own := max(share.OwnDemand(b.demand, b.asked), 1)
	return own / max(b.crowd, own)
}

func (b *bucket) advance(now time.Time) {
	elapsed := max(now.Sub(b.at), 0)
	divided := min(elapsed, b.partLeft)
	b.refill(divided, b.part())
	b.refill(elapsed-divided, 1)
	b.at, b.partLeft, b.demand = now, b.partLeft-divided, share.Fade(b.demand, elapsed)
}

// refill pays off a debt at the whole rate, since every replica holds the whole of it.
func (b *bucket) refill(span time.Duration, part float64) {
	earned := span.Seconds() * b.limit.PerSecond()
	repaid := min(earned, max(-b.tokens, 0))
	b.tokens = min(b.tokens+repaid+(earned-repaid)*part, float64(b.limit.Burst))
}

// balance is a budget as an answer reports it.
type balance struct {
	remaining int
	// wait is how long a client that sends nothing waits for one more than remaining.
	wait time.Duration
}

func (b *bucket) balance() balance {
	remaining := max(int(b.tokens), 0)
	lacking := float64(remaining+1) - b.tokens
	return balance{remaining, time.Duration(lacking / b.limit.PerSecond() * float64(time.Second))}
}

// budgets holds a replica's buckets. As a share.Member it keeps the total of all replicas to each limit.
type budgets struct {
	mu      sync.Mutex
	buckets *simplelru.LRU[uint64, *bucket]
	// untold is the part of buckets that was used since the last report.
	untold map[uint64]*bucket
}

func newBudgets() (b *budgets, err error) {
	b = &budgets{untold: map[uint64]*bucket{}}
	b.buckets, err = simplelru.NewLRU(maxAccounts, func(account uint64, _ *bucket) { delete(b.untold, account) })
	return b, err
}

// open gives an account's bucket as of now. The caller holds the lock.
func (b *budgets) open(account uint64, limit share.Limit) *bucket {
	now := time.Now()
	found, ok := b.buckets.Get(account)
	if !ok {
		found = &bucket{limit: limit, tokens: float64(limit.Burst), at: now}
		b.buckets.Add(account, found)
	}
	found.advance(now)
	return found
}

// take spends one request, if the account has it.
func (b *budgets) take(account uint64, limit share.Limit) (_ balance, admitted bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := b.open(account, limit)
	// During a rollout the bucket may come from news of a replica with other limits.
	held.limit, held.tokens = limit, min(held.tokens, float64(limit.Burst))
	held.asked++
	if admitted = held.tokens >= 1; admitted {
		held.tokens--
		held.spent++
	}
	b.untold[account] = held
	return held.balance(), admitted
}

// owe spends n requests, whether or not the account has them.
func (b *budgets) owe(account uint64, limit share.Limit, n uint32) balance {
	b.mu.Lock()
	defer b.mu.Unlock()
	held := b.open(account, limit)
	held.tokens -= float64(n)
	held.spent += n
	b.untold[account] = held
	return held.balance()
}

// Tell implements share.Member.
func (b *budgets) Tell(report *share.Report) {
	uses := b.drain()
	if len(uses) > share.MaxAccounts {
		slices.SortFunc(uses, func(a, b share.Use) int { return cmp.Compare(max(b.Asked, b.Spent), max(a.Asked, a.Spent)) })
		uses = uses[:share.MaxAccounts]
	}
	report.Uses = uses
}

func (b *budgets) drain() []share.Use {
	b.mu.Lock()
	defer b.mu.Unlock()
	uses, now := make([]share.Use, 0, len(b.untold)), time.Now()
	for account, held := range b.untold {
		uses = append(uses, share.Use{Account: account, Limit: held.limit, Asked: held.asked, Spent: held.spent})
		held.advance(now)
		held.demand, held.asked, held.spent = share.OwnDemand(held.demand, held.asked), 0, 0
	}
	b.untold = map[uint64]*bucket{}
	return uses
}

// Hear implements share.Member. It also opens accounts that this replica has not met, or a client in debt
// would find a full burst on each replica that it turned to.
func (b *budgets) Hear(_ share.Report, news share.News) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, strain := range news.Strains {
		held := b.open(strain.Account, strain.Limit)
		held.crowd, held.partLeft = strain.Demand, partLasts
		if strain.Debt > 0 {
			held.tokens = min(held.tokens, -strain.Debt)
		} else if held.tokens >= 0 {
			held.tokens = max(held.tokens, strain.Spare*held.part())
		}
	}
}
