package index

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// This file is what a reader passes on, because only the writer can do it.

// relayMargin is kept of a deadline for the way back, so that a front learns that the writer was not reached.
const relayMargin = time.Second

var errWriterAway = &ops.Error{Code: ops.NotReady, Message: "the index cannot be reached; try again shortly", RetryAfter: 5}

// relay calls the writer under a front's own credential. The writer then applies the grant and the quota, and bills the call.
type relay struct {
	ops.Caller
	writer     *call.Client
	credential string
}

func (r relay) Call(ctx context.Context, c ops.Call) (ops.Answer, error) {
	if op := ops.Find(c.Op); op == nil || !op.OfWatchlist {
		return r.Caller.Call(ctx, c)
	}
	defer fair.Idle(ctx)()
	ctx, cancel := context.WithTimeout(ctx, ops.ReadDeadline-relayMargin)
	defer cancel()
	return r.writer.As(r.credential).Call(ctx, c)
}

func (r relay) Exchange(ctx context.Context, report share.Report) (share.News, error) {
	defer fair.Idle(ctx)()
	ctx, cancel := context.WithTimeout(ctx, followPatience)
	defer cancel()
	news, err := r.writer.As(r.credential).Exchange(ctx, report)
	if _, refused := errors.AsType[*ops.Error](err); err != nil && !refused {
		err = errWriterAway
	}
	return news, err
}

// relayedDemand has the writer fill addresses.
type relayedDemand struct {
	index   *Index
	network *network
}

func (d relayedDemand) Cover(request context.Context, addresses []chain.Address, wait time.Duration) []store.Coverage {
	ctx, cancel := context.WithTimeout(request, wait+relayMargin)
	defer cancel()
	fill := link.Fill{Network: d.network.Slug, Account: d.index.grants.Load().names[fair.Of(ctx)], Addresses: addresses, Wait: wait}
	var filled link.Filled
	switch err := d.index.reader.writer.Ask(ctx, link.FillPath, fill, &filled); {
	case err == nil:
		d.network.remote.expect(filled.Revision)
		return filled.Coverage
	case request.Err() != nil:
		// The request's own time is up, and it may still give what it has found.
		return slices.Repeat([]store.Coverage{{Status: store.CoveragePending}}, len(addresses))
	}
	return nil
}
