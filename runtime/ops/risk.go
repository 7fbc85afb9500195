package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Risk is the one verdict on an address.
type Risk struct {
	Subject
	Rating
	Party Party `json:"party" jsonschema:"What the lists say of the address itself."`
	Taint
	Warnings
	Verdict
	PerChain []ChainRisk `json:"per_chain,omitzero" jsonschema:"Each EVM network's tier, where chain was left out. The rest is of the worst."`
}

// Rating is a tier with its reasons.
type Rating struct {
	Tier     screen.Tier  `json:"tier" jsonschema:"severe, high, medium, unknown, low or none, from the gravest down."`
	Reasons  []string     `json:"reasons" jsonschema:"Each finding: sanctioned, frozen, seized, direct_exposure, paid_sanctioned, small_direct_exposure, indirect_exposure, adverse_label, freeze_proposed, frozen_elsewhere or negligible_exposure."`
	Exposure screen.Level `json:"exposure" jsonschema:"sanctioned, direct, indirect, negligible, none or unknown."`
}

// ChainRisk is one network's part in a Risk.
type ChainRisk struct {
	Chain
	Rating
	Verdict
}

func ratingOf(r *screen.Risk) Rating { return Rating{r.Tier, orEmpty(r.Reasons), r.Exposure.Level} }

func risk(ctx context.Context, r *request) (*Risk, error) {
	all, err := screen.Risks(ctx, r.Networks, r.fitting(), *r.address)
	if err != nil {
		return nil, err
	}
	picked := worst(r, all, func(a, b *screen.Risk) int {
		return cmp.Or(a.Tier.Compare(b.Tier), cmp.Compare(len(a.Freezes.Blocked()), len(b.Freezes.Blocked())),
			compareExposures(a.Exposure, b.Exposure), cmp.Compare(len(a.Reasons), len(b.Reasons)))
	})
	x := picked.Exposure
	answer := &Risk{
		Rating: ratingOf(picked), Party: partyOf(x.Network, x.Subject), Taint: taintOf(x),
		Warnings: warningsOf(picked.Freezes, picked.Elsewhere), Verdict: verdictOf(x.Network, &picked.Basis, x.Hops),
	}
	if r.everyNetwork() {
		for _, one := range all {
			n := one.Exposure.Network
			answer.PerChain = append(answer.PerChain, ChainRisk{chainOf(n), ratingOf(one), verdictOf(n, &one.Basis, one.Exposure.Hops)})
			answer.IncompleteReasons = addReasons(answer.IncompleteReasons, one.Incomplete)
		}
	}
	answer.Subject, err = r.subject(ctx, x.Network)
	return answer, err
}

// Batch is the body of a batch screening.
type Batch struct {
	Addresses []string `json:"addresses" jsonschema:"1 to 1,000 addresses, of any served network."`
	Chain     any      `json:"chain,omitempty" jsonschema:"As in the risk route: a slug, an id or a CAIP-2 id."`
}

// BatchResult has one item for each address, in the order given.
type BatchResult struct {
	Items []BatchItem `json:"items"`
}

// BatchItem is the risk answer for an address, or why there is none.
type BatchItem struct {
	Address string     `json:"address" jsonschema:"As it was given."`
	Risk    *Risk      `json:"risk,omitempty"`
	Error   *ItemError `json:"error,omitempty"`
}

// ItemError is a refusal of one item.
type ItemError struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

const maxBatch = 1000

func readBatch(body []byte) (b Batch, err error) {
	if err := readBody(body, &b, `{"addresses": ["0x…"], "chain": "base"}`); err != nil {
		return b, err
	}
	if len(b.Addresses) == 0 || len(b.Addresses) > maxBatch {
		return b, Refuse(InvalidBody, "addresses must hold 1..%d addresses, not %d", maxBatch, len(b.Addresses))
	}
	return b, nil
}

func batchCost(body []byte) int {
	if b, err := readBatch(body); err == nil {
		return len(b.Addresses)
	}
	return 1
}

func screenBatch(ctx context.Context, r *request) (*BatchResult, error) {
	b, err := readBatch(r.body)
	if err != nil {
		return nil, err
	}
	if b.Chain != nil {
		if err := r.parseChain(fmt.Sprint(b.Chain)); err != nil {
			return nil, Refuse(InvalidChain, "%v", err)
		}
	}
	result := &BatchResult{Items: make([]BatchItem, len(b.Addresses))}
	defer fair.Idle(ctx)()
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, text := range b.Addresses {
		item := &result.Items[i]
		group.Go(func() (err error) {
			// No handler is above this goroutine to catch it, and the index serves every tenant.
			defer func() {
				if cause := recover(); cause != nil {
					err = fmt.Errorf("panic: %v", cause)
				}
			}()
			ctx, end := fair.Of(ctx).Begin(ctx)
			defer end()
			one := &request{Scope: r.Scope, chain: r.chain}
			if err = subjectParam.parse(one, strings.TrimSpace(text)); err != nil {
				err = Refuse(InvalidAddress, "%v", err)
			} else if err = ctx.Err(); err == nil {
				item.Risk, err = risk(ctx, one)
			}
			if item.Address = text; err == nil {
				return nil
			}
			refusal := AsError(err)
			item.Risk, item.Error = nil, &ItemError{refusal.Code, refusal.Message}
			// A ledger that is away fails the batch, which would otherwise be billed for no verdict.
			if refusal.Code == Internal || refusal.Code == NotReady && errors.Is(err, store.ErrUnavailable) {
				return err
			}
			return nil
		})
	}
	return result, group.Wait()
}
