// Package lists keeps a list of addresses current from URLs and ConfigMaps, and reads the tables that
// such lists come in. What an entry means is left to the caller.
package lists

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"reflect"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const (
	firstRetry = 2 * time.Second
	lastRetry  = 10 * time.Minute
	// dirPoll is the wait between looks at the folder. Polling sees the kubelet's swap of a symbolic
	// link on every kind of volume, for a few stat calls.
	dirPoll = time.Second
	// maxWarnings keeps a status short enough for a condition.
	maxWarnings = 3
)

// Part is what one source holds. E must survive a round trip through JSON.
type Part[E any] struct {
	Entries []E `json:"entries"`
	// IssuedAt is the date that the file gives itself, if any.
	IssuedAt time.Time `json:"issuedAt,omitzero"`
	// Warnings are faults that did not stop the load. They must not quote the source.
	Warnings []string `json:"warnings,omitempty"`
}

// Kind describes a list of entries E that readers see as an L.
type Kind[E, L any] struct {
	// Name names the saved copy and the log lines.
	Name string
	// Parse reads one source to its end.
	Parse func(io.Reader) (Part[E], error)
	// Credit, if set, is told where the entries just parsed came from: a ConfigMap's key, or a URL's position.
	Credit func(entries []E, origin string)
	// Merge puts the entries of all sources into one canonical order, or refuses them as a list.
	Merge func([]E) ([]E, error)
	// Build makes the readers' immutable view of merged entries.
	Build func(entries []E, updatedAt time.Time) *L
}

func (kind Kind[E, L]) read(r io.Reader, origin string) (Part[E], error) {
	part, err := kind.Parse(r)
	if err == nil && kind.Credit != nil {
		kind.Credit(part.Entries, origin)
	}
	return part, err
}

// Keeper holds the last good copy of a list, and replaces it whole.
type Keeper[E, L any] struct {
	kind    Kind[E, L]
	sources config.Lists
	path    string
	log     logr.Logger
	client  *http.Client
	view    atomic.Pointer[view[L]]

	// The rest belongs to Run.
	merged    []E
	updatedAt time.Time
	// downloads has the last good answer of each URL, even from a round that failed elsewhere,
	// so that retries do not fetch the sound sources again.
	downloads []download[E]
}

type view[L any] struct {
	list     *L
	loadedAt time.Time
	// foreign marks a copy made from other sources than those configured.
	foreign bool
	problem string
}

// Open makes a keeper, which starts with the copy saved in stateDir if there is one.
func Open[E, L any](kind Kind[E, L], sources config.Lists, stateDir string, log logr.Logger) (*Keeper[E, L], error) {
	if err := validate(sources); err != nil {
		return nil, fmt.Errorf("%s: %w", kind.Name, err)
	}
	k := &Keeper[E, L]{
		kind: kind, sources: sources, log: log.WithValues("list", kind.Name), client: newClient(sources.Guard),
		path: filepath.Join(stateDir, kind.Name+".json"), downloads: make([]download[E], len(sources.URLs)),
	}
	k.view.Store(&view[L]{})
	if err := k.restore(); err != nil {
		return nil, fmt.Errorf("%s: %w", kind.Name, err)
	}
	return k, nil
}

// List returns the list, or nil before the first load. The pointer changes only when the entries do.
func (k *Keeper[E, L]) List() *L { return k.view.Load().list }

// OwnList is List, but nil while the only copy at hand came from other sources than those configured.
func (k *Keeper[E, L]) OwnList() *L {
	if v := k.view.Load(); !v.foreign {
		return v.list
	}
	return nil
}

// Status reports on the list, which is fresh until staleAfter has passed since its last good load.
func (k *Keeper[E, L]) Status(staleAfter time.Duration) link.ListStatus {
	v := k.view.Load()
	return link.ListStatus{
		Loaded: v.list != nil, LoadedAt: v.loadedAt, Problem: v.problem,
		Fresh: v.list != nil && !v.foreign && time.Since(v.loadedAt) < staleAfter,
	}
}

// Run loads the list now, on schedule and whenever the folder changes, until ctx ends. Call it once.
func (k *Keeper[E, L]) Run(ctx context.Context) {
	defer k.client.CloseIdleConnections()
	retry := firstRetry
	for ctx.Err() == nil {
		stamp, wait := dirStamp(k.sources.Dir), k.sources.Refresh
		if err := k.load(ctx, stamp); err == nil {
			retry = firstRetry
		} else if ctx.Err() == nil {
			wait, retry = min(wait, retry), min(2*retry, lastRetry)
			k.log.Error(err, "The list did not load; the last good copy, if any, stays in use", "retryIn", wait)
			failed := *k.view.Load()
			failed.problem = err.Error()
			k.view.Store(&failed)
		}
		k.sleep(ctx, wait, stamp)
	}
}

func (k *Keeper[E, L]) sleep(ctx context.Context, wait time.Duration, stamp string) {
	due := time.After(wait)
	var poll <-chan time.Time
	if k.sources.Dir != "" {
		poll = time.Tick(dirPoll)
	}
	for dirStamp(k.sources.Dir) == stamp {
		select {
		case <-ctx.Done():
			return
		case <-due:
			return
		case <-poll:
		}
	}
}

func (k *Keeper[E, L]) load(ctx context.Context, stamp string) error {
	// Files go first, so that a slip in one costs no download.
	files, err := k.readFiles()
	if err != nil {
		return err
	}
	if dirStamp(k.sources.Dir) != stamp {
		return errors.New("the ConfigMap changed while it was read")
	}
	for i := range k.sources.URLs {
		if err := k.fetch(ctx, i); err != nil {
			return err
		}
	}
	now := time.Now().UTC()
	saved := savedCopy[E]{
		Version: formatVersion, Sources: fingerprint(k.sources), LoadedAt: now, Files: files, Downloads: k.downloads,
	}
	next, err := k.adopt(saved.parts(), dateOf(saved.parts(), now))
	if err != nil {
		return err
	}
	next.loadedAt, saved.UpdatedAt = now, k.updatedAt
	// A full disk must not hold back a new listing, so the list is served even if it cannot be saved.
	err = saved.write(k.path)
	k.view.Store(next)
	return err
}

// adopt merges the parts, and builds a new list only if they differ from the one in use.
func (k *Keeper[E, L]) adopt(parts []Part[E], updatedAt time.Time) (*view[L], error) {
	var entries []E
	var warnings []string
	for _, part := range parts {
		entries = append(entries, part.Entries...)
		warnings = append(warnings, part.Warnings...)
	}
	merged, err := k.kind.Merge(entries)
	if err != nil {
		return nil, err
	}
	for _, warning := range warnings {
		k.log.Info("An entry of the list is unreadable", "warning", warning)
	}
	if len(warnings) > maxWarnings {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("and %d more in the log", len(warnings)-maxWarnings))
	}
	next := &view[L]{list: k.List(), problem: strings.Join(warnings, "; ")}
	if next.list == nil || !reflect.DeepEqual(merged, k.merged) {
		k.merged, k.updatedAt = merged, updatedAt
		next.list = k.kind.Build(merged, updatedAt)
		k.log.Info("Loaded the list", "entries", len(merged), "updatedAt", updatedAt)
	}
	return next, nil
}

// dateOf dates a change by the newest date of issue, if every part has one, and otherwise by the clock.
func dateOf[E any](parts []Part[E], now time.Time) (newest time.Time) {
	for _, part := range parts {
		if part.IssuedAt.IsZero() {
			return now
		}
		if part.IssuedAt.After(newest) {
			newest = part.IssuedAt
		}
	}
	return newest
}
