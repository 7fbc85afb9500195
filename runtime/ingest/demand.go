package ingest

import (
	"context"
	"slices"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	// refillAfter is the age of a fill at which a request starts another, and completeFor that at which
	// it no longer counts as complete. The gap lets an address in steady use stay complete.
	refillAfter = 45 * time.Second
	completeFor = 2 * refillAfter
	// firstRetry is the rest after a fill that failed. It doubles up to refillAfter.
	firstRetry = 2 * time.Second
	// abandonAfter is how long a fill goes on with nobody asking for it.
	abandonAfter = 5 * time.Minute

	fillers      = 4
	maxQueued    = 128
	maxPerCover  = 32
	maxAddresses = 8192
	maxFetched   = 1 << 15
)

// Demand fills the history of the addresses that are asked about, on a network whose blocks are not all read.
//
// The queue serves the newest request first and sheds its far end, and a long fill goes to that end after
// each turn. So whatever a visitor has queued, the next one waits for a turn, and not for the backlog.
// Tenants are served in rotation, and what is shed is of the one that has queued the most.
type Demand struct {
	loop   *Loop
	reader source.AddressReader
	// records is what is known of the addresses, and fetched holds the transactions that are stored.
	records *lru.Cache[chain.Address, record]
	fetched *lru.Cache[chain.TxID, []source.Ownership]
	// logFailure keeps requests from flooding the log.
	logFailure rate.Sometimes

	mu sync.Mutex
	// fills holds those that are queued or running. The queue's next is its last.
	fills map[chain.Address]*fill
	queue []*fill
	// served is the number of the turn that each tenant last had, since the queue was last empty.
	served map[*fair.Tenant]uint64
	turns  uint64
	// queued holds a token for each filler that should look at the queue.
	queued chan struct{}
}

// record is what the fills of one address have come to.
type record struct {
	store.Coverage
	// endedAt is when the last fill ended, and tipTime the chain's time as far as it could see.
	endedAt  time.Time
	tipTime  int64
	failures int
	// accounts were read whole up to the block before next.
	accounts []chain.Address
	next     uint64
}

// age is by the chain's clock too, since a fill may be long, or may have started from an old tip.
func (r *record) age(tip chain.Header) time.Duration {
	return max(time.Since(r.endedAt), time.Duration(tip.Time-r.tipTime)*time.Second)
}

func (r *record) due(tip chain.Header) bool {
	return r.age(tip) > refillAfter || (r.failures > 0 && time.Since(r.endedAt) > delay.Backoff(firstRetry, refillAfter, r.failures))
}

// NewDemand makes a Demand that stores through the loop. What it knows of coverage does not outlast the process.
func NewDemand(loop *Loop, reader source.AddressReader) *Demand {
	d := &Demand{loop: loop, reader: reader, fills: map[chain.Address]*fill{}, queued: make(chan struct{}, fillers)}
	d.served, d.logFailure.Interval = map[*fair.Tenant]uint64{}, time.Minute
	// Only a size below 1 fails.
	d.records, _ = lru.New[chain.Address, record](maxAddresses)
	d.fetched, _ = lru.New[chain.TxID, []source.Ownership](maxFetched)
	return d
}

// Cover has those of the addresses filled that are due, the first ones first, and waits for them up to wait.
// It gives the coverage of each. A view of the ledger that is opened afterwards holds what was filled.
func (d *Demand) Cover(ctx context.Context, addresses []chain.Address, wait time.Duration) []store.Coverage {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	for _, f := range d.ask(fair.Of(ctx), addresses) {
		select {
		case <-f.done:
		case <-ctx.Done():
		}
	}
	coverage, tip := make([]store.Coverage, len(addresses)), d.loop.State().Tip
	for i, address := range addresses {
		r, known := d.records.Get(address)
		switch {
		case !known:
			r.Status = store.CoveragePending
		case r.Status == store.CoverageComplete && r.age(tip) > completeFor:
			r.Status = store.CoveragePartial
		}
		coverage[i] = r.Coverage
	}
	return coverage
}

func (d *Demand) ask(asker *fair.Tenant, addresses []chain.Address) (asked []*fill) {
	tip := d.loop.State().Tip
	d.mu.Lock()
	defer d.mu.Unlock()
	var waiting []*fill
	for _, address := range addresses {
		f := d.fills[address]
		if len(asked) == maxPerCover || slices.Contains(asked, f) {
			continue
		}
		if f == nil {
			r, known := d.records.Peek(address)
			if known && !r.due(tip) {
				continue
			}
			f = &fill{Demand: d, asker: asker, owner: address, last: r, done: make(chan struct{})}
			d.fills[address], waiting = f, append(waiting, f)
		} else if i := slices.Index(d.queue, f); i >= 0 && !f.begun {
			// Asking again does not move up a fill that has had a turn, or polling would starve the others.
			d.queue, waiting = slices.Delete(d.queue, i, i+1), append(waiting, f)
			if d.served[asker] < d.served[f.asker] {
				f.asker = asker
			}
		}
		f.askedAt, asked = time.Now(), append(asked, f)
	}
	for _, f := range slices.Backward(waiting) {
		d.enqueue(f, len(d.queue))
	}
	return asked
}

func (d *Demand) enqueue(f *fill, place int) {
	if d.queue = slices.Insert(d.queue, place, f); len(d.queue) > maxQueued {
		i := d.toShed()
		d.release(d.queue[i])
		d.queue = slices.Delete(d.queue, i, i+1)
	}
	select {
	case d.queued <- struct{}{}:
	default:
	}
}

// toShed gives a place in the far half of the fills of the tenant that has the most.
func (d *Demand) toShed() int {
	places := map[*fair.Tenant][]int{}
	var most []int
	for i, f := range d.queue {
		if places[f.asker] = append(places[f.asker], i); len(places[f.asker]) > len(most) {
			most = places[f.asker]
		}
	}
	// A fill that has begun has cost calls already, so it is the last to go.
	return most[max(slices.IndexFunc(most[:len(most)/2], func(i int) bool { return !d.queue[i].begun }), 0)]
}

func (d *Demand) release(f *fill) {
	delete(d.fills, f.owner)
	close(f.done)
}

// Run fills until the context ends.
func (d *Demand) Run(ctx context.Context) {
	for changed := d.loop.Changed(); !d.canStart(); changed = d.loop.Changed() {
		select {
		case <-ctx.Done():
			return
		case <-changed:
		case <-time.After(d.loop.poll / 8): // a failure wakes nobody
		}
	}
	var wg sync.WaitGroup
	for range fillers {
		wg.Go(func() {
			for f := d.take(ctx); f != nil; f = d.take(ctx) {
				d.giveBack(f, f.turn(ctx))
			}
		})
	}
	wg.Wait()
}

// canStart waits for the floor, unless the search for it fails: a node with a short history still has findings to give.
func (d *Demand) canStart() bool {
	l := d.loop
	l.mu.Lock()
	defer l.mu.Unlock()
	s := l.State()
	atHead := s.Started && !l.seen.SeenAt.IsZero() && s.Tip.Number >= l.seen.Finalized
	return atHead && (l.planned.Load() || l.problems["upkeep"].failures > 0)
}

func (d *Demand) take(ctx context.Context) *fill {
	for ctx.Err() == nil {
		if f := d.pop(); f != nil {
			return f
		}
		select {
		case <-ctx.Done():
		case <-d.queued:
		}
	}
	return nil
}

func (d *Demand) pop() *fill {
	d.mu.Lock()
	defer d.mu.Unlock()
	for len(d.queue) > 0 {
		next := 0
		for i, f := range d.queue {
			if d.served[f.asker] <= d.served[d.queue[next].asker] {
				next = i
			}
		}
		f := d.queue[next]
		if d.queue = slices.Delete(d.queue, next, next+1); time.Since(f.askedAt) < abandonAfter {
			d.turns++
			d.served[f.asker] = d.turns
			return f
		}
		d.release(f)
	}
	clear(d.served)
	return nil
}

func (d *Demand) giveBack(f *fill, ended bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if f.begun = true; ended {
		d.release(f)
	} else {
		d.enqueue(f, 0)
	}
}
