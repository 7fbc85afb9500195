package labels

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

// neverStale is the age limit of labels: unlike a sanctions list, they come with no duty to be current.
const neverStale = time.Duration(math.MaxInt64)

var kind = lists.Kind[Label, Set]{
	Name:  "labels",
	Parse: parse,
	Credit: func(labels []Label, origin string) {
		for i := range labels {
			labels[i].Source = cmp.Or(labels[i].Source, origin)
		}
	},
	Merge: func(labels []Label) ([]Label, error) { return merge(labels), nil },
	Build: func(merged []Label, _ time.Time) *Set { return build(merged) },
}

var empty = NewSet(nil)

// Keeper keeps the labels current.
type Keeper struct {
	// keeper is nil where no source is configured.
	keeper *lists.Keeper[Label, Set]
}

// Open makes a keeper, which starts with the last good copy in stateDir if there is one.
// With no source, its set is empty and counts as loaded.
func Open(cfg config.Lists, stateDir string, log logr.Logger) (*Keeper, error) {
	// A ConfigMap without keys is a source, and a faulty one.
	if len(cfg.URLs) == 0 && cfg.Dir == "" && cfg.Inline == nil {
		return &Keeper{}, nil
	}
	keeper, err := lists.Open(kind, cfg, stateDir, log)
	if err != nil {
		return nil, err
	}
	return &Keeper{keeper: keeper}, nil
}

// Run loads the labels now, on schedule and whenever their ConfigMap changes, until ctx ends.
func (k *Keeper) Run(ctx context.Context) {
	if k.keeper != nil {
		k.keeper.Run(ctx)
	}
	<-ctx.Done()
}

// Set returns the labels, or nil until the configured sources have loaded. The pointer changes only when the labels do.
func (k *Keeper) Set() *Set {
	if k.keeper == nil {
		return empty
	}
	return k.keeper.OwnList()
}

// Status says whether Set has labels to give, and what went wrong last. Loaded labels are always fresh.
func (k *Keeper) Status() link.ListStatus {
	if k.keeper == nil {
		return link.ListStatus{Loaded: true, Fresh: true}
	}
	status := k.keeper.Status(neverStale)
	if !status.Fresh { // at most a copy from other sources is at hand
		return link.ListStatus{Problem: status.Problem}
	}
	return status
}
