package sanctions

import (
	"context"
	"errors"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/lists"
)

var kind = lists.Kind[Entry, List]{
	Name:  "sanctions",
	Parse: parse,
	Build: build,
	Merge: func(entries []Entry) ([]Entry, error) {
		if len(entries) == 0 { // such a list would clear everyone
			return nil, errors.New("the sources hold no EVM, Tron or Solana address")
		}
		return merge(entries), nil
	},
}

// Keeper keeps the list current.
type Keeper struct {
	keeper     *lists.Keeper[Entry, List]
	staleAfter time.Duration
}

// Open makes a keeper, which starts with the last good copy in stateDir if there is one.
func Open(cfg config.Sanctions, stateDir string, log logr.Logger) (*Keeper, error) {
	if cfg.StaleAfter <= 0 {
		return nil, errors.New("sanctions: staleAfter must be above zero")
	}
	keeper, err := lists.Open(kind, cfg.Lists, stateDir, log)
	if err != nil {
		return nil, err
	}
	return &Keeper{keeper: keeper, staleAfter: cfg.StaleAfter}, nil
}

// Run loads the list now, on schedule and whenever its ConfigMap changes, until ctx ends.
func (k *Keeper) Run(ctx context.Context) { k.keeper.Run(ctx) }

// List returns the list, or nil before the first load. The pointer changes only when the entries do.
func (k *Keeper) List() *List { return k.keeper.List() }

// Status says whether the list is loaded and fresh, and what went wrong last.
func (k *Keeper) Status() link.ListStatus { return k.keeper.Status(k.staleAfter) }
