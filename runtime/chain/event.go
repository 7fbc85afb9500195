package chain

import (
	"cmp"
	"slices"

	"github.com/cespare/xxhash/v2"
	"github.com/holiman/uint256"
)

// Header is what we need of a block.
type Header struct {
	Number uint64 `json:"number"`
	// Time is in Unix seconds.
	Time int64 `json:"time"`
	// Fork and ParentFork tell rival blocks of one height apart.
	Fork       Fork `json:"fork"`
	ParentFork Fork `json:"-"`
}

// Fork is a digest of a block's hash; 0 where the source does not give one.
type Fork uint64

// ForkOf digests a block hash.
func ForkOf(hash []byte) Fork { return Fork(xxhash.Sum64(hash)) }

// At is where an event happened.
type At struct {
	Block uint64
	Time  int64
	Fork  Fork
	// Index counts logs through the block; on Solana, instructions through the transaction.
	Index uint32
	Tx    TxID
}

// Position orders the events of a network. Index alone cannot: some nodes give two logs the same one.
type Position struct {
	Block uint64
	Index uint32
	// Tie is a digest of the event's content.
	Tie uint64
}

// Compare orders positions, oldest first.
func (p Position) Compare(q Position) int {
	return cmp.Or(cmp.Compare(p.Block, q.Block), cmp.Compare(p.Index, q.Index), cmp.Compare(p.Tie, q.Tie))
}

func (at *At) position(kind uint8, amount *uint256.Int, parties ...*Address) Position {
	buf := append(make([]byte, 0, 256), at.Tx[:]...)
	for _, a := range parties {
		buf = append(buf, a[:]...)
	}
	word := amount.Bytes32()
	return Position{at.Block, at.Index, xxhash.Sum64(append(append(buf, word[:]...), kind))}
}

// TransferKind tells payments from supply changes. Its values are stored.
type TransferKind uint8

// The kinds of transfer.
const (
	Payment TransferKind = iota
	Mint
	Burn
)

func (k TransferKind) String() string { return [...]string{"transfer", "mint", "burn"}[k] }

// Transfer is a movement of a token. A mint is from the zero address, and a burn to it.
type Transfer struct {
	At
	Token, From, To Address
	Amount          uint256.Int
	Kind            TransferKind
}

// Position identifies the transfer.
func (t *Transfer) Position() Position {
	return t.position(uint8(t.Kind), &t.Amount, &t.Token, &t.From, &t.To)
}

// Compare orders transfers by position.
func (t *Transfer) Compare(u *Transfer) int {
	if c := cmp.Or(cmp.Compare(t.Block, u.Block), cmp.Compare(t.Index, u.Index)); c != 0 {
		return c
	}
	return t.Position().Compare(u.Position())
}

// Organic reports whether value passed between two holders: no mint, burn, self or zero transfer.
func (t *Transfer) Organic() bool { return t.Kind == Payment && t.From != t.To && !t.Amount.IsZero() }

// Via is the mechanism of an approval. Its values are stored.
type Via uint8

// The mechanisms.
const (
	ERC20 Via = iota
	Permit2
	Delegate
)

func (v Via) String() string { return [...]string{"erc20", "permit2", "delegate"}[v] }

// Permit2Contract is where Uniswap's Permit2 is on every EVM network.
var Permit2Contract = Address(uint256.MustFromHex("0x22d473030f116ddee9f6b43ac78ba3").Bytes32())

// Approval sets an allowance. Amount 0 revokes it.
type Approval struct {
	At
	Token, Owner, Spender Address
	// Account is the token account of a Solana delegate.
	Account Address
	Amount  uint256.Int
	Via     Via
	// Expires is a Permit2 allowance's end in Unix seconds.
	Expires int64
}

// Position identifies the approval.
func (a *Approval) Position() Position {
	return a.position(uint8(a.Via), &a.Amount, &a.Token, &a.Owner, &a.Spender, &a.Account)
}

// Slot is what a later approval of the same owner, token and mechanism replaces: a Solana token
// account has one delegate, whereas an EVM owner has one allowance for each spender.
func (a *Approval) Slot() Address {
	if a.Via == Delegate {
		return a.Account
	}
	return a.Spender
}

// Action is what an issuer does to an address. Its values are stored.
type Action uint8

// The actions. A multisig proposal for anything else has NoAction.
const (
	NoAction Action = iota
	Freeze
	Unfreeze
	Seize
)

func (a Action) String() string { return [...]string{"other", "freeze", "unfreeze", "seize"}[a] }

// Act is an issuer's freeze, unfreeze or seizure.
type Act struct {
	At
	Token, Subject Address
	// Account is the Solana token account that the act hit.
	Account Address
	Action  Action
	// Amount is what a seizure took; 0 where the chain does not say.
	Amount uint256.Int
}

// Position identifies the act.
func (a *Act) Position() Position {
	return a.position(uint8(a.Action), new(uint256.Int), &a.Token, &a.Subject, &a.Account)
}

// StepKind is one of a multisig wallet's events. Its values are stored.
type StepKind uint8

// The steps.
const (
	Submitted StepKind = iota
	Confirmed
	Revoked
	Executed
	Failed
)

// Step is an event in the life of an issuer's multisig proposal.
type Step struct {
	At
	// Token is the one that the wallet owns.
	Token Address
	ID    uint64
	Kind  StepKind
	// Signer confirmed or revoked.
	Signer Address
	// A submission says what it would do to whom, and how many confirmations that takes.
	Action   Action
	Target   Address
	Required uint8
}

// Position identifies the step.
func (s *Step) Position() Position {
	return s.position(uint8(s.Kind), uint256.NewInt(s.ID), &s.Token, &s.Signer)
}

// Events is what a source reads from a range of blocks.
type Events struct {
	Transfers []Transfer
	Approvals []Approval
	Acts      []Act
	Steps     []Step
}

// Len counts the events.
func (e *Events) Len() int { return len(e.Transfers) + len(e.Approvals) + len(e.Acts) + len(e.Steps) }

// Append adds another's events.
func (e *Events) Append(more *Events) {
	e.Transfers = append(e.Transfers, more.Transfers...)
	e.Approvals = append(e.Approvals, more.Approvals...)
	e.Acts = append(e.Acts, more.Acts...)
	e.Steps = append(e.Steps, more.Steps...)
}

// Trim drops the events of later blocks.
func (e *Events) Trim(last uint64) {
	e.Transfers = slices.DeleteFunc(e.Transfers, func(t Transfer) bool { return t.Block > last })
	e.Approvals = slices.DeleteFunc(e.Approvals, func(a Approval) bool { return a.Block > last })
	e.Acts = slices.DeleteFunc(e.Acts, func(a Act) bool { return a.Block > last })
	e.Steps = slices.DeleteFunc(e.Steps, func(s Step) bool { return s.Block > last })
}

// Places yields where each event happened, and lets the caller complete it.
func (e *Events) Places(yield func(*At) bool) {
	for i := range e.Transfers {
		if !yield(&e.Transfers[i].At) {
			return
		}
	}
	for i := range e.Approvals {
		if !yield(&e.Approvals[i].At) {
			return
		}
	}
	for i := range e.Acts {
		if !yield(&e.Acts[i].At) {
			return
		}
	}
	for i := range e.Steps {
		if !yield(&e.Steps[i].At) {
			return
		}
	}
}

// Holding is a Solana token account as it is now.
type Holding struct {
	Token, Account Address
	Amount         uint256.Int
	Frozen         bool
	// Delegate may spend up to Delegated; it is zero if there is none.
	Delegate  Address
	Delegated uint256.Int
}
