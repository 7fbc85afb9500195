package wave_test

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/controllers/wave"
)

const bad = "bad"

// member is a tenant of the model, which makes a step only when it is woken or changes.
type member struct {
	id      wave.Tenant
	set     *member
	image   string
	rolling bool
	broken  bool
	stored  wave.State
}

type fleet struct {
	t       *testing.T
	size    int
	target  string
	members []*member
	ledger  *wave.Ledger
	woken   map[wave.Tenant]bool
	now     time.Time
}

func (f *fleet) restart() {
	f.ledger = wave.New(f.size, func(t wave.Tenant) { f.woken[t] = true })
	for _, m := range f.members {
		if f.woken[m.id] = true; m.stored.Placed() {
			f.ledger.Restore(m.id, m.stored, f.now, f.now)
		}
	}
}

func (f *fleet) changed(m *member) {
	for _, other := range f.members {
		f.woken[other.id] = f.woken[other.id] || other == m || other.set == m
	}
}

func (f *fleet) pass(m *member) {
	f.woken[m.id] = false
	behind := m.set != nil && (m.set.image != f.target || m.set.stored != wave.Current)
	sight := wave.Sight{Outdated: m.image != f.target, Due: m.image != f.target && !behind}
	if behind {
		sight.Follows = m.set.id
	}
	if sight.Due && m.stored.Placed() && f.ledger.Holds(m.id) {
		m.image, m.rolling = f.target, true
		f.changed(m)
	}
	sight.Faulty = !m.rolling && (m.broken || m.image == bad)
	sight.Healthy = !m.rolling && !sight.Faulty

	held := f.ledger.Holds(m.id)
	state := f.ledger.Step(m.id, sight, f.now)
	if !held && state.Placed() && m.set != nil && len(f.ledger.Failed()) > 0 {
		f.t.Fatalf("%v starts during a halt", m.id)
	}
	if state != m.stored {
		m.stored = state
		f.changed(m)
	}
}

// run plays passes, Pods and restarts in any order until nothing is left to do.
func (f *fleet) run(random *rand.Rand, target string) {
	f.target = target
	f.restart()
	for range 100_000 {
		busy, rolling := false, 0
		for _, m := range f.members {
			if busy = busy || m.rolling || f.woken[m.id]; m.rolling {
				rolling++
			}
		}
		if rolling > f.size {
			f.t.Fatalf("%d roll at once, with a size of %d", rolling, f.size)
		}
		switch m := f.members[random.IntN(len(f.members))]; {
		case !busy:
			return
		case random.IntN(500) == 0:
			f.restart()
		case m.rolling && random.IntN(3) == 0:
			m.rolling = false
			f.changed(m)
		case f.woken[m.id]:
			f.pass(m)
		}
	}
	f.t.Fatal("the fleet never comes to rest")
}

func TestAFleetIsPacedHaltedAndMended(t *testing.T) {
	for seed := range uint64(200) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 0))
			f := &fleet{t: t, size: 1 + random.IntN(4), woken: map[wave.Tenant]bool{}}
			set := &member{id: wave.Tenant{Kind: "set"}, image: "1"}
			f.members = append(f.members, set)
			for i := range 20 {
				f.members = append(f.members, &member{id: wave.Tenant{Name: fmt.Sprint(i)}, set: set, image: "1", broken: random.IntN(5) == 0})
			}
			everyoneRuns := func(image string) {
				for _, m := range f.members {
					if m.image != image || m.stored != wave.Current {
						t.Fatalf("%+v is not settled on %s", m, image)
					}
				}
			}
			f.run(random, "2")
			everyoneRuns("2")

			// The set does well on the bad image, so its tenants fail, and then need it to move first.
			set.image = bad
			f.run(random, bad)
			harmed := 0
			for _, m := range f.members[1:] {
				if m.image == bad && !m.broken {
					harmed++
				}
			}
			if harmed == 0 || harmed > f.size || len(f.ledger.Failed()) != harmed {
				t.Fatalf("%d are harmed and %d have failed, with a size of %d", harmed, len(f.ledger.Failed()), f.size)
			}
			next := []string{"2", "3"}[seed%2]
			f.run(random, next)
			everyoneRuns(next)
		})
	}
}

func TestWhatEndsAPlace(t *testing.T) {
	first, second, start := wave.Tenant{Name: "first"}, wave.Tenant{Name: "second"}, time.Unix(0, 0)
	due := wave.Sight{Outdated: true, Due: true, Healthy: true, Image: "new", Proven: "old"}
	late := start.Add(wave.Deadline + time.Second)
	for name, c := range map[string]struct {
		happen func(*wave.Ledger)
		want   wave.State
		safe   string
	}{
		"nothing":      {func(l *wave.Ledger) { l.Step(first, wave.Sight{}, start) }, wave.Pending, "new"},
		"the deadline": {func(l *wave.Ledger) { l.Step(first, wave.Sight{Image: "new"}, late) }, wave.Halted, "old"},
		"silence":      {func(l *wave.Ledger) { l.Tick(start.Add(wave.Lease + time.Second)) }, wave.Updating, "new"},
		"leaving": {func(l *wave.Ledger) {
			l.Step(first, wave.Sight{Faulty: true}, start)
			l.Leave(first, start)
		}, wave.Updating, "new"},
		"an edit that breaks it": {func(l *wave.Ledger) {
			l.Excuse(first, start)
			l.Step(first, wave.Sight{Faulty: true}, start)
		}, wave.Updating, "new"},
	} {
		l := wave.New(1, func(wave.Tenant) {})
		l.Step(first, due, start)
		l.Step(second, due, start)
		c.happen(l)
		if got, safe := l.Step(second, due, start), l.Safe("new"); got != c.want || safe != c.safe {
			t.Errorf("after %s the next tenant is in state %d and a newcomer gets %q, want %d and %q", name, got, safe, c.want, c.safe)
		}
	}
}
