package index

import (
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// This file is the writer's end of its readers' calls.

// readers holds when each reader last followed.
type readers struct {
	mu   sync.Mutex
	seen map[string]time.Time
}

// forgetReader is the silence after which a reader's part of the quotas goes to the others.
const forgetReader = 10 * followEvery

func (r *readers) count(id string, now time.Time) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.seen == nil {
		r.seen = map[string]time.Time{}
	}
	r.seen[id] = now
	maps.DeleteFunc(r.seen, func(_ string, at time.Time) bool { return now.Sub(at) > forgetReader })
	return len(r.seen)
}

func (x *Index) routeReaders(mux *http.ServeMux) {
	routeReader(x, mux, link.FollowPath, x.lead)
	routeReader(x, mux, link.FillPath, x.fill)
}

func routeReader[Request, Answer any](x *Index, mux *http.ServeMux, path string, serve func(context.Context, Request) Answer) {
	mux.HandleFunc("POST "+path, x.forAdmin(func(w http.ResponseWriter, r *http.Request) {
		var request Request
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxGrants)).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(serve(r.Context(), request)) // the reader asks again
	}))
}

func (x *Index) lead(_ context.Context, f link.Follow) link.Lead {
	table, now := x.grants.Load(), time.Now()
	lead := link.Lead{GrantsDigest: table.digest, Readers: x.readers.count(f.Reader, now), Levels: map[string]float64{}, Networks: map[string]link.Standing{}}
	if f.GrantsDigest != table.digest {
		lead.Grants = table.grants
	}
	for name, a := range x.accounts.list(now) {
		if level := a.quota.add(f.Spent[name], now); level > 0 {
			lead.Levels[name] = level
		}
	}
	for _, n := range x.networks {
		state := n.loop.State()
		lead.Networks[n.Slug] = link.Standing{Progress: n.Progress(state), Revision: state.Revision}
	}
	return lead
}

// fill gives no coverage for a network that this process does not fill, as while a change of networks rolls out.
func (x *Index) fill(ctx context.Context, f link.Fill) link.Filled {
	i := slices.IndexFunc(x.networks, func(n *network) bool { return n.Slug == f.Network && n.demand != nil })
	if i < 0 {
		return link.Filled{}
	}
	if a := x.accounts.named(f.Account); a != nil {
		// The queue of fills tells tenants apart by their turns.
		var end func()
		ctx, end = a.cpu.Begin(ctx)
		defer end()
		fair.Idle(ctx)
	}
	coverage := x.networks[i].demand.Cover(ctx, f.Addresses, min(f.Wait, ops.ReadDeadline))
	return link.Filled{Coverage: coverage, Revision: x.networks[i].loop.State().Revision}
}
