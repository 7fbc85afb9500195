package screen

import (
	"cmp"
	"context"
	"slices"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// FreezeStatus is whether an address can move a token.
type FreezeStatus string

// The statuses.
const (
	Frozen FreezeStatus = "frozen"
	Seized FreezeStatus = "seized"
	Clear  FreezeStatus = "clear"
)

// What a freeze status rests on.
const (
	ByFreezeLog     = "freeze_log"
	ByLiveRead      = "live"
	ByPartialLog    = "partial"
	ByUnknownMethod = "unknown_method"
)

// TokenFreeze is an address's status for one token.
type TokenFreeze struct {
	Network *Network
	Token   *chain.Token
	Status  FreezeStatus
	// By is what the status rests on, and Backfilled whether the token's whole freeze log has been read.
	By         string
	Backfilled bool
	// Act is the newest act on the address, if any.
	Act *chain.Act
	// Balance is what is frozen, if it was read.
	Balance *chain.Sum
	// NotFreezable is why nobody can freeze the token, if that is so. Status is then empty.
	NotFreezable string

	frozen reading[bool]
	mint   reading[bool]
}

// Blocked reports whether the address is frozen or was seized from.
func (f *TokenFreeze) Blocked() bool { return f.Status == Frozen || f.Status == Seized }

// Freezes is an address's status for each of a network's tokens.
type Freezes struct {
	Basis
	Network *Network
	Tokens  []TokenFreeze
	// Proposals is those aimed at the address that have not been carried out.
	Proposals []*Proposal

	// proposalsRead is whether the log reaches back as far as a proposal can be pending. No live read tells of those.
	proposalsRead bool
	address       chain.Address
	holdings      reading[[]chain.Holding]
}

// startFreezes reads the log, and starts the live reads that have to make up for it. finish completes the result.
func (n *Network) startFreezes(ctx context.Context, address chain.Address) (*Freezes, error) {
	e, err := n.open(ctx, needHead)
	if err != nil {
		return nil, err
	}
	defer e.close()
	journal, err := e.currentJournal(ctx)
	if err != nil {
		return nil, err
	}
	f := &Freezes{Basis: e.Basis, Network: n, address: address, proposalsRead: true}
	proposalsFrom := e.AsOf.Number - min(e.AsOf.Number, uint64(staleProposal/n.BlockTime))
	for _, p := range journal.aimedAt[address] {
		if p.Execution == nil {
			f.Proposals = append(f.Proposals, p)
		}
	}
	for _, t := range n.Tokens {
		f.Tokens = append(f.Tokens, e.fromLog(ctx, t, address, journal.lastAct(address, t.Address)))
		f.proposalsRead = f.proposalsRead && (t.Multisig.IsZero() || e.freezeLogHas(t, proposalsFrom))
	}
	if n.Accounts != nil {
		var newest chain.Position
		if acts := journal.actsOn[address]; len(acts) > 0 {
			newest = acts[len(acts)-1].Position()
		}
		f.holdings = n.readHoldings(ctx, address, newest)
	}
	return f, nil
}

func (e *evidence) fromLog(ctx context.Context, t *chain.Token, address chain.Address, act *chain.Act) TokenFreeze {
	f := TokenFreeze{Network: e.Network, Token: t, Status: Unknown, By: ByPartialLog, Act: act}
	switch {
	case len(t.Freeze) == 0:
		f.By = ByUnknownMethod
		return f
	case !t.Freezable():
		f.Status, f.NotFreezable = "", "no_freeze_function"
		return f
	}
	var since uint64
	if act != nil {
		since, f.Status = act.Block, [...]FreezeStatus{chain.Freeze: Frozen, chain.Unfreeze: Unknown, chain.Seize: Seized}[act.Action]
	}
	if !t.HasFreezeLog() {
		f.mint = e.readFreezeAuthority(ctx, t)
		return f
	}
	if f.Backfilled = e.freezeLogHas(t, 0); e.freezeLogHas(t, since) {
		if f.By = ByFreezeLog; !f.Blocked() {
			f.Status = settle(&e.Basis, Clear)
		}
	} else if n := e.Network; !f.Blocked() {
		f.frozen = readLive(ctx, n, liveKey{what: "frozen", token: t.Address, address: address}, keepLive, func(ctx context.Context) (bool, error) {
			return n.Contracts.Frozen(ctx, t, address)
		})
	}
	return f
}

func (f *Freezes) finish(ctx context.Context) {
	// A stale network's node may be the cause, so its word makes no address clear.
	unblocked := settle(&f.Basis, Clear)
	holdings, holdingsRead := f.holdings.get(ctx)
	for i := range f.Tokens {
		t := &f.Tokens[i]
		if frozen, read := t.frozen.get(ctx); read {
			if t.By, t.Status = ByLiveRead, unblocked; frozen {
				t.Status = Frozen
			}
		}
		if holdingsRead {
			t.fromHoldings(holdings, unblocked)
		}
		if authority, read := t.mint.get(ctx); read && !authority && !t.Blocked() {
			t.Status, t.NotFreezable = "", "no_freeze_authority"
		}
		if t.Status == Unknown && t.By == ByPartialLog {
			f.lacks(map[bool]Reason{true: FreezeLogFilling, false: AccountsUnread}[t.Token.HasFreezeLog()])
		}
	}
}

// fromHoldings sets a Solana status. A freeze hits one token account, and any frozen one counts for its owner.
func (f *TokenFreeze) fromHoldings(holdings []chain.Holding, unblocked FreezeStatus) {
	var frozen *chain.Sum
	for _, h := range holdings {
		if h.Token == f.Token.Address && h.Frozen {
			frozen = cmp.Or(frozen, new(chain.Sum))
			frozen.Add(&h.Amount)
		}
	}
	f.By, f.Balance = ByLiveRead, frozen
	switch {
	case f.Status == Seized:
	case frozen != nil:
		f.Status = Frozen
	default:
		f.Status = unblocked
	}
}

// readBalances adds what is frozen of each blocked token.
func (f *Freezes) readBalances(ctx context.Context) {
	balances := make([]reading[uint256.Int], len(f.Tokens))
	for i, t := range f.Tokens {
		if n := f.Network; t.Blocked() && n.Contracts != nil {
			key := liveKey{what: "balance", token: t.Token.Address, address: f.address}
			if t.Act != nil {
				key.event = t.Act.Position()
			}
			balances[i] = readLive(ctx, n, key, keepLive, func(ctx context.Context) (uint256.Int, error) { return n.Contracts.Balance(ctx, t.Token, f.address) })
		}
	}
	for i := range balances {
		if balance, read := balances[i].get(ctx); read {
			f.Tokens[i].Balance = &chain.Sum{Low: balance}
		}
	}
}

// Blocked lists the tokens that the address cannot move.
func (f *Freezes) Blocked() []TokenFreeze {
	return slices.DeleteFunc(slices.Clone(f.Tokens), func(t TokenFreeze) bool { return !t.Blocked() })
}

// freezesOn is an address's freezes on each network that has its shape.
type freezesOn []*Freezes

func startFreezesOn(ctx context.Context, served []*Network, family chain.Family, address chain.Address) (all freezesOn, err error) {
	for _, n := range served {
		if n.Family.AddressSize() != family.AddressSize() {
			continue
		}
		f, err := n.startFreezes(ctx, address)
		if err != nil {
			return nil, err
		}
		all = append(all, f)
	}
	return all, nil
}

func (all freezesOn) finish(ctx context.Context) {
	for _, f := range all {
		f.finish(ctx)
	}
}

// split gives one network's freezes, and those on the others. It notes in the basis what either lacks.
func (all freezesOn) split(n *Network, basis *Basis) (here *Freezes, elsewhere []TokenFreeze) {
	for _, f := range all {
		if f.Network == n {
			here = f
			if basis.lacks(f.Incomplete...); !f.proposalsRead {
				basis.lacks(FreezeLogFilling)
			}
			continue
		}
		elsewhere = append(elsewhere, f.Blocked()...)
		if !f.Complete() && slices.ContainsFunc(f.Network.Tokens, (*chain.Token).Freezable) {
			basis.lacks(OtherNetwork)
		}
	}
	return here, elsewhere
}

// Compliance is whether an address is listed or frozen.
type Compliance struct {
	Basis
	Subject   Party
	Freezes   *Freezes
	Elsewhere []TokenFreeze
}

// Compliance checks the list and the issuers' freezes, on this network and the other served ones.
func (n *Network) Compliance(ctx context.Context, served []*Network, address chain.Address) (*Compliance, error) {
	var filled store.Coverage
	if n.Demand != nil {
		// A seizure leaves no mark on an account, so the address's history is filled before the log is read.
		waiting, cancel := budget(ctx)
		coverage, err := n.cover(waiting, []chain.Address{address}, fillWait)
		if cancel(); err != nil {
			return nil, err
		}
		filled = coverage[0]
	}
	all, err := startFreezesOn(ctx, served, n.Family, address)
	if err != nil {
		return nil, err
	}
	e, err := n.open(ctx, needList)
	if err != nil {
		return nil, err
	}
	e.close()
	c := &Compliance{Basis: e.Basis, Subject: e.roots.party(address)}
	c.Coverage = cmp.Or(filled.Status, c.Coverage)
	all.finish(ctx)
	c.Freezes, c.Elsewhere = all.split(n, &c.Basis)
	c.Freezes.readBalances(ctx)
	return c, nil
}
