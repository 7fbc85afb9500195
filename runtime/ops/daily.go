package ops

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Days is the figures of each UTC day. It leaves out networks that are filled on demand.
type Days struct {
	Items  []Day           `json:"items" jsonschema:"Oldest first. The first and the last day of a network's history are not whole."`
	Chains []ChainCoverage `json:"chains" jsonschema:"The networks counted, each from its history_from on."`
}

// Day is one day's figures.
type Day struct {
	Date string `json:"date"`
	Figures
}

func (d *Days) partial() bool { return (&Logs{d.Chains}).partial() }

const daySeconds = int64(day / time.Second)

func daily(ctx context.Context, r *request) (*Days, error) {
	networks, err := r.holders()
	if err != nil {
		return nil, err
	}
	answer, days := &Days{Items: []Day{}, Chains: []ChainCoverage{}}, map[int64]*counter{}
	// A network that is behind leaves a hole in the days that only the others have reached.
	lastRead := int64(math.MaxInt64)
	for _, n := range slices.DeleteFunc(networks, func(n *screen.Network) bool { return n.Demand != nil }) {
		err := n.Read(ctx, nil, func(view store.View, basis *screen.Basis) error {
			answer.Chains = append(answer.Chains, ChainCoverage{chainOf(n), completenessOf(basis)})
			if !basis.Complete() {
				lastRead = min(lastRead, basis.AsOf.Time/daySeconds)
			}
			return r.countDays(ctx, n, view, days)
		})
		if err != nil {
			return nil, err
		}
	}
	numbers := slices.Sorted(maps.Keys(days))
	for _, number := range numbers[max(len(numbers)-r.days, 0):] {
		if number > lastRead {
			days[number].missing = string(screen.HistoryFilling)
		}
		answer.Items = append(answer.Items, Day{utc(number * daySeconds).Format(time.DateOnly), days[number].figures()})
	}
	return answer, nil
}

func (r *request) countDays(ctx context.Context, n *screen.Network, view store.View, days map[int64]*counter) error {
	state := view.State()
	last := state.Tip.Time / daySeconds
	first := max(last-int64(r.days)+1, state.Floor.Time/daySeconds)
	from, err := view.BlockAt(ctx, first*daySeconds)
	if err != nil || !state.Started {
		return err
	}
	volumes, err := view.Volumes(ctx, max(from, state.Floor.Number))
	if err != nil {
		return err
	}
	completeFrom, err := n.CompleteFrom(ctx, view)
	for number := first; number <= last; number++ {
		if days[number] == nil {
			days[number] = new(counter)
		}
		if number*daySeconds < completeFrom {
			days[number].missing = string(screen.HistoryFilling)
		}
	}
	only := n.Token(r.token)
	for i, v := range volumes {
		if t := n.TokenAt(v.Token); t != nil && (only == nil || only == t) && days[v.Day] != nil {
			days[v.Day].add(t, &volumes[i])
		}
	}
	return err
}
