package ops

import (
	"context"
	"errors"
	"slices"
	"sort"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// Event is where something happened.
type Event struct {
	TxHash      string    `json:"tx_hash"`
	BlockNumber uint64    `json:"block_number"`
	BlockTime   time.Time `json:"block_time"`
}

func eventOf(n *screen.Network, at *chain.At) Event {
	return Event{n.Family.FormatTx(at.Tx), at.Block, utc(at.Time)}
}

// Act is an issuer's freeze, unfreeze or seizure.
type Act struct {
	Action  string `json:"action" jsonschema:"freeze, unfreeze or seize."`
	Subject string `json:"subject" jsonschema:"The address that was acted on."`
	TokenRef
	Chain
	Event
	Amount string `json:"amount,omitempty" jsonschema:"What a seizure took, in minor units, where the chain says."`
}

// Proposal is an act that was put to an issuer's multisig.
type Proposal struct {
	ProposalID string                `json:"proposal_id"`
	Action     string                `json:"action" jsonschema:"freeze, unfreeze or seize."`
	Target     string                `json:"target" jsonschema:"The address that the act is aimed at."`
	Status     screen.ProposalStatus `json:"status" jsonschema:"pending, executed, failed, revoked, superseded or stale."`
	TokenRef
	Chain
	Event
	Confirmations int    `json:"confirmations" jsonschema:"How many of the multisig's owners have signed."`
	Required      uint8  `json:"required" jsonschema:"How many signatures carry it out."`
	Execution     *Event `json:"execution" jsonschema:"Where the multisig ran it; null if it has not."`
}

// Logs says how complete the freeze logs behind an answer are.
type Logs struct {
	Chains []ChainCoverage `json:"chains" jsonschema:"The networks covered. Solana has only the acts of the blocks or addresses that were read."`
}

func (l *Logs) partial() bool {
	return slices.ContainsFunc(l.Chains, func(c ChainCoverage) bool { return c.partial() })
}

// ActPage is a page of acts, newest first.
type ActPage struct {
	Items []Act `json:"items"`
	Cursors
	Logs
}

// ProposalPage is a page of proposals, newest first.
type ProposalPage struct {
	Items []Proposal `json:"items"`
	Cursors
	Logs
}

// FreezeSummary has items for one transaction, and issuers otherwise.
type FreezeSummary struct {
	Items   []Act          `json:"items,omitzero"`
	Issuers []IssuerTotals `json:"issuers,omitzero"`
	Logs
}

// IssuerTotals is all that an issuer has done.
type IssuerTotals struct {
	Issuer    string `json:"issuer"`
	Freezes   int    `json:"freezes"`
	Unfreezes int    `json:"unfreezes"`
	Seizures  int    `json:"seizures"`
	FrozenNow int    `json:"frozen_now" jsonschema:"An address counts once for each token and network."`
	SeizedUSD string `json:"seized_usd"`
}

var actionWords = []string{chain.Freeze.String(), chain.Unfreeze.String(), chain.Seize.String()}

var (
	actSubjectParam = addressParam("address", "Only acts on this address.", func(r *request, a *chain.Address) { r.address = a })
	kindParam       = wordParam("kind", InvalidKind, "Only acts of this kind.", actionWords,
		func(r *request, word string) { r.action = chain.Freeze + chain.Action(slices.Index(actionWords, word)) })
	statusParam = wordParam("status", InvalidStatus, "Only proposals that stand so.", screen.ProposalStatuses,
		func(r *request, word string) { r.status = word })

	proposalLimitParam = func() Param {
		p := intParam("limit", InvalidLimit, "The most items in a page. A number outside 1..500 means 100.", 1, 500, 100, func(r *request, n int) { r.limit = n })
		strict := p.parse
		p.parse = func(r *request, text string) error {
			if _, err := strconv.Atoi(text); errors.Is(err, strconv.ErrSyntax) {
				return errors.New("limit must be a whole number")
			}
			if strict(r, text) != nil {
				p.preset(r)
			}
			return nil
		}
		return p
	}()
)

func renderAct(n *screen.Network, a *chain.Act) Act {
	act := Act{Action: a.Action.String(), Subject: n.Family.Format(a.Subject), TokenRef: tokenRefOf(n, n.TokenAt(a.Token)), Chain: chainOf(n), Event: eventOf(n, &a.At)}
	if !a.Amount.IsZero() {
		act.Amount = a.Amount.Dec()
	}
	return act
}

func renderProposal(n *screen.Network, p *screen.Proposal, now int64) Proposal {
	proposal := Proposal{
		ProposalID: strconv.FormatUint(p.ID, 10), Action: p.Action.String(), Target: n.Family.Format(p.Target), Status: p.Status(now),
		TokenRef: tokenRefOf(n, n.TokenAt(p.Token)), Chain: chainOf(n), Event: eventOf(n, &p.At), Confirmations: len(p.Signers), Required: p.Required,
	}
	if p.Execution != nil {
		proposal.Execution = new(eventOf(n, p.Execution))
	}
	return proposal
}

// eachJournal visits the journals of the networks that the call is about, with each chain's time.
func (r *request) eachJournal(ctx context.Context, visit func(n *screen.Network, j *screen.Journal, now int64)) (logs Logs, err error) {
	networks, err := r.holders()
	if err != nil {
		return logs, err
	}
	for _, n := range networks {
		j, basis, err := n.Journal(ctx)
		if err != nil {
			return logs, err
		}
		logs.Chains = append(logs.Chains, ChainCoverage{chainOf(n), Completeness{IncompleteReasons: orEmpty(basis.Incomplete)}})
		visit(n, j, basis.AsOf.Time)
	}
	return logs, nil
}

// placed is an item of a list that spans networks.
type placed[T any] struct {
	at   cursor
	item T
}

// gather adds a page's worth of one network's rows, which are oldest first, from the call's cursor on.
func gather[T any](r *request, page []placed[T], rows int, at func(i int) cursor, pick func(i int) (T, bool)) []placed[T] {
	i, step := rows-1, -1
	if r.newer {
		i, step = 0, 1
	}
	if r.cursor != nil && r.newer {
		i = sort.Search(rows, func(i int) bool { return at(i).compare(*r.cursor) > 0 })
	} else if r.cursor != nil {
		i = sort.Search(rows, func(i int) bool { return at(i).compare(*r.cursor) >= 0 }) - 1
	}
	for taken := 0; i >= 0 && i < rows && taken <= r.limit; i += step {
		if item, ok := pick(i); ok {
			page, taken = append(page, placed[T]{at(i), item}), taken+1
		}
	}
	return page
}

func mergePage[T any](r *request, rows []placed[T]) ([]T, Cursors) {
	slices.SortFunc(rows, func(a, b placed[T]) int { return a.at.compare(b.at) })
	if !r.newer {
		slices.Reverse(rows)
	}
	rows, cursors := paginate(r, rows, func(p *placed[T]) cursor { return p.at })
	return each(rows, func(p placed[T]) T { return p.item }), cursors
}

func acts(ctx context.Context, r *request) (*ActPage, error) {
	var rows []placed[Act]
	logs, err := r.eachJournal(ctx, func(n *screen.Network, j *screen.Journal, _ int64) {
		token := n.Token(r.token)
		at := func(i int) cursor { return r.cursorAt(n.ID, j.Acts[i].Time, j.Acts[i].Position()) }
		rows = gather(r, rows, len(j.Acts), at, func(i int) (Act, bool) {
			a := &j.Acts[i]
			if (r.address != nil && *r.address != a.Subject) || (r.tx != nil && *r.tx != a.Tx) ||
				(token != nil && token.Address != a.Token) || (r.action != chain.NoAction && r.action != a.Action) {
				return Act{}, false
			}
			return renderAct(n, a), true
		})
	})
	items, cursors := mergePage(r, rows)
	return &ActPage{items, cursors, logs}, err
}

func proposals(ctx context.Context, r *request) (*ProposalPage, error) {
	switch {
	case r.tx != nil && r.cursor != nil:
		return nil, Refuse(InvalidCursor, "invalid cursor: tx gives one page, so leave cursor out")
	case r.tx != nil && r.dirGiven:
		return nil, Refuse(InvalidDir, "tx gives one page, so leave dir out")
	case r.tx != nil:
		r.limit = maxTxTransfers
	}
	var rows []placed[Proposal]
	logs, err := r.eachJournal(ctx, func(n *screen.Network, j *screen.Journal, now int64) {
		at := func(i int) cursor { return r.cursorAt(n.ID, j.Proposals[i].Time, j.Proposals[i].Position()) }
		rows = gather(r, rows, len(j.Proposals), at, func(i int) (Proposal, bool) {
			p := j.Proposals[i]
			if (r.status != "" && r.status != string(p.Status(now))) || (r.tx != nil && !slices.Contains(p.Txs, *r.tx)) {
				return Proposal{}, false
			}
			return renderProposal(n, p, now), true
		})
	})
	items, cursors := mergePage(r, rows)
	return &ProposalPage{items, cursors, logs}, err
}

func freezes(ctx context.Context, r *request) (*FreezeSummary, error) {
	if r.tx != nil {
		r.limit = maxTxTransfers
		page, err := acts(ctx, r)
		return &FreezeSummary{Items: page.Items, Logs: page.Logs}, err
	}
	issuers, seized := []IssuerTotals{}, map[string]*usdSum{}
	logs, err := r.eachJournal(ctx, func(n *screen.Network, j *screen.Journal, _ int64) {
		for _, t := range n.Tokens {
			if !t.Freezable() {
				continue
			}
			if seized[t.Issuer] == nil {
				issuers, seized[t.Issuer] = append(issuers, IssuerTotals{Issuer: t.Issuer}), new(usdSum)
			}
			sum, totals := &issuers[slices.IndexFunc(issuers, func(i IssuerTotals) bool { return i.Issuer == t.Issuer })], j.Totals[t.Address]
			sum.Freezes += totals.Freezes
			sum.Unfreezes += totals.Unfreezes
			sum.Seizures += totals.Seizures
			sum.FrozenNow += totals.Blocked
			seized[t.Issuer].add(t, totals.Seized)
			sum.SeizedUSD = seized[t.Issuer].String()
		}
	})
	return &FreezeSummary{Issuers: issuers, Logs: logs}, err
}
