package screen

import (
	"context"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
)

// Journal is all that issuers have done and proposed on a network. That is some tens of thousands of rows,
// which change a few times a day, so it is held in memory. It is never changed.
type Journal struct {
	ledger   ledgerID
	rewrites uint64
	// Acts and Proposals are oldest first.
	Acts      []chain.Act
	Proposals []*Proposal
	// Totals is keyed by token.
	Totals  map[chain.Address]ActTotals
	actsOn  map[chain.Address][]*chain.Act
	aimedAt map[chain.Address][]*Proposal
}

// ActTotals sums up a token's acts.
type ActTotals struct {
	Freezes, Unfreezes, Seizures int
	// Blocked is the number of addresses whose last act was a freeze or a seizure.
	Blocked int
	Seized  chain.Sum
}

// Proposal is a freeze, unfreeze or seizure that was put to an issuer's multisig.
type Proposal struct {
	// Step is the submission.
	chain.Step
	Signers []chain.Address
	// Execution is set once it has been carried out.
	Execution *chain.At
	// Txs is every transaction that touched it.
	Txs                         []chain.TxID
	failed, revoked, superseded bool
}

// ProposalStatus is where a proposal stands.
type ProposalStatus string

// ProposalPending is the status of a proposal that may be carried out at any moment.
const ProposalPending ProposalStatus = "pending"

// ProposalStatuses lists every status.
var ProposalStatuses = []string{"pending", "executed", "failed", "revoked", "superseded", "stale"}

// staleProposal is the age at which an open proposal is taken to be abandoned. The wallet never expires one.
const staleProposal = 30 * 24 * time.Hour

// Status is where the proposal stands at a time of the chain.
func (p *Proposal) Status(now int64) ProposalStatus {
	switch {
	case p.Execution != nil:
		return "executed"
	case p.superseded:
		return "superseded"
	case p.revoked && len(p.Signers) == 0:
		return "revoked"
	case p.failed:
		return "failed"
	case now-p.Time > int64(staleProposal.Seconds()):
		return "stale"
	}
	return ProposalPending
}

func (p *Proposal) apply(s *chain.Step) {
	p.Txs = append(p.Txs, s.Tx)
	switch s.Kind {
	case chain.Confirmed:
		p.Signers, p.failed = append(p.Signers, s.Signer), false
	case chain.Revoked:
		p.Signers, p.revoked = slices.DeleteFunc(p.Signers, func(a chain.Address) bool { return a == s.Signer }), true
	case chain.Executed:
		p.Execution = new(s.At)
	case chain.Failed:
		p.failed = true
	case chain.Submitted:
	}
}

// Journal gives the network's acts and proposals, and tells whether its freeze log is complete and current.
func (n *Network) Journal(ctx context.Context) (*Journal, *Basis, error) {
	e, err := n.open(ctx, needHead)
	if err != nil {
		return nil, nil, err
	}
	defer e.close()
	if slices.ContainsFunc(n.Tokens, func(t *chain.Token) bool { return t.Freezable() && (!t.HasFreezeLog() || !e.freezeLogHas(t, 0)) }) {
		e.lacks(FreezeLogFilling)
	}
	j, err := e.currentJournal(ctx)
	return j, &e.Basis, err
}

func (e *evidence) keptJournal() *Journal {
	if j := e.journal.Load(); j != nil && j.ledger == e.ledgerID() && j.rewrites >= e.state.Rewrites {
		return j
	}
	return nil
}

func (e *evidence) currentJournal(ctx context.Context) (*Journal, error) {
	if j := e.keptJournal(); j != nil {
		return j, nil
	}
	// Every tenant needs the lock, so its holder must never wait for a core.
	defer fair.Idle(ctx)()
	select {
	case e.journaling <- struct{}{}:
		defer e.journaling.give()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if j := e.keptJournal(); j != nil {
		return j, nil
	}
	acts, err := e.view.Acts(ctx, chain.Since(0))
	if err != nil {
		return nil, err
	}
	steps, err := e.view.Steps(ctx, chain.Since(0))
	if err != nil {
		return nil, err
	}
	j := &Journal{ledger: e.ledgerID(), rewrites: e.state.Rewrites, actsOn: map[chain.Address][]*chain.Act{}, aimedAt: map[chain.Address][]*Proposal{}}
	j.Acts = slices.DeleteFunc(acts, func(a chain.Act) bool { return e.TokenAt(a.Token) == nil })
	j.Totals = map[chain.Address]ActTotals{}
	for i := range j.Acts {
		j.add(&j.Acts[i])
	}
	j.fold(slices.DeleteFunc(steps, func(s chain.Step) bool { return e.TokenAt(s.Token) == nil }))
	e.journal.Store(j)
	return j, nil
}

func (j *Journal) add(act *chain.Act) {
	totals := j.Totals[act.Token]
	if last := j.lastAct(act.Subject, act.Token); last != nil && last.Action != chain.Unfreeze {
		totals.Blocked--
	}
	if act.Action != chain.Unfreeze {
		totals.Blocked++
	}
	*[...]*int{chain.Freeze: &totals.Freezes, chain.Unfreeze: &totals.Unfreezes, chain.Seize: &totals.Seizures}[act.Action]++
	totals.Seized.Add(&act.Amount)
	j.Totals[act.Token], j.actsOn[act.Subject] = totals, append(j.actsOn[act.Subject], act)
}

func (j *Journal) fold(steps []chain.Step) {
	type key struct {
		token chain.Address
		id    uint64
	}
	proposals := map[key]*Proposal{}
	for i := range steps {
		s := &steps[i]
		if s.Kind == chain.Submitted && s.Action != chain.NoAction {
			p := &Proposal{Step: *s}
			p.superseded = slices.ContainsFunc(j.actsOn[p.Target], func(a *chain.Act) bool {
				return a.Token == p.Token && a.Action == p.Action && a.Position().Compare(p.Position()) > 0
			})
			proposals[key{s.Token, s.ID}] = p
			j.Proposals, j.aimedAt[p.Target] = append(j.Proposals, p), append(j.aimedAt[p.Target], p)
		}
		if p := proposals[key{s.Token, s.ID}]; p != nil {
			p.apply(s)
		}
	}
}

// lastAct is the newest act on an address's holding of a token, or nil.
func (j *Journal) lastAct(subject, token chain.Address) *chain.Act {
	for _, act := range slices.Backward(j.actsOn[subject]) {
		if act.Token == token {
			return act
		}
	}
	return nil
}
