package ops

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"sync"
)

// Table lists every operation. Callers must not change it.
var Table = sync.OnceValue(func() []*Operation {
	return []*Operation{
		row(sanctionsStatus, Operation{
			Name: "get-sanctions-status", Skill: true, Path: "/v1/sanctions", MaxAge: 300,
			Title: "Sanctions list status", Tags: []string{"sanctions"},
			Description: "Tells how many EVM, Tron and Solana addresses of OFAC's SDN list are screened against, " +
				"and how recent the list is. The counts are null until the list is loaded.",
		}),
		row(recentTransfers, Operation{
			Name: "get-recent-transactions", Skill: true, Path: "/v1/transfers", Strict: true,
			Title: "Recent transfers", Tags: []string{"transfers"},
			Description: "Lists one network's stablecoin transfers, newest first, optionally from one payer or to one recipient. " +
				"Amounts are decimal strings in minor units. A pending transfer can still be undone by a reorg.",
			Params: []Param{
				chainParam(oneNetwork), payerParam, recipientParam, cursorParam, limitParam,
				tokenParam.restOnly(), txParam.restOnly(), blockParam.restOnly(), finalityParam.restOnly(), dirParam.restOnly(),
			},
		}),
		row(syncStatus, Operation{
			Name: "get-sync-status", Skill: true, Path: "/v1/sync",
			Title: "Sync status", Tags: []string{"status"},
			Description: "Tells how far a network is indexed: its head, the lag, the progress of each backfill, " +
				"and whether all evidence is complete (synced).",
			Params: []Param{chainParam(oneNetwork)},
		}),
	}
})

const oneNetwork = "If omitted: the network that an address's form implies, else Base if it is served, else the first one served."

// row joins a description and its handler.
func row[T any](handler func(context.Context, *request) (*T, error), op Operation) *Operation {
	op.Method, op.Output = cmp.Or(op.Method, http.MethodGet), reflect.TypeFor[T]()
	op.run = func(ctx context.Context, r *request) (any, error) { return handler(ctx, r) }
	return &op
}
