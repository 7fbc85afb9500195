package evm

import (
	"fmt"
	"math"
	"slices"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
)

// subscription is the events that a query asks for, with the reading of each.
type subscription struct {
	rules map[origin]rule
	// contracts and topics are what a node is asked for. Their product is wider than the rules.
	contracts []string
	topics    []Word
	// last spares most logs a look in the map.
	last     origin
	lastRule rule
}

type origin struct {
	contract chain.Address
	topic    Word
}

type rule struct {
	// args is the number of arguments that read needs.
	args int
	read func(*Log, *chain.Events)
}

func subscribe(network *chain.Network, q *source.Query) *subscription {
	s := &subscription{rules: map[origin]rule{}}
	for _, t := range q.Transfers {
		s.onTransfers(t)
		if q.Parties == nil {
			s.onSupply(t)
			s.onApprovals(t)
		}
	}
	if len(q.Transfers) > 0 && q.Parties == nil && network.Family == chain.EVM {
		s.onPermit2(q.Transfers)
	}
	for _, t := range q.Acts {
		s.onActs(t)
		s.onSteps(t)
	}
	return s
}

// on adds a reading. One event can have two: Tether's seizure is an act and a burn.
func (s *subscription) on(contract chain.Address, topic Word, args int, read func(*Log, *chain.Events)) {
	key := origin{contract, topic}
	next := rule{args, read}
	if first, ok := s.rules[key]; ok {
		next = rule{max(args, first.args), func(l *Log, events *chain.Events) { first.read(l, events); read(l, events) }}
	}
	s.rules[key] = next
	if address := hexAddress(contract); !slices.Contains(s.contracts, address) {
		s.contracts = append(s.contracts, address)
	}
	if !slices.Contains(s.topics, topic) {
		s.topics = append(s.topics, topic)
	}
}

// read adds the log's event, if it is one that was asked for.
func (s *subscription) read(l *Log, events *chain.Events) error {
	if l.Len == 0 {
		return nil
	}
	if l.Contract != s.last.contract || l.Words[0] != s.last.topic {
		s.last = origin{l.Contract, l.Words[0]}
		s.lastRule = s.rules[s.last]
	}
	if s.lastRule.read == nil {
		return nil
	}
	if l.Len <= s.lastRule.args {
		return fmt.Errorf("event %s of %s has %d arguments, not %d", l.Words[0], hexAddress(l.Contract), l.Len-1, s.lastRule.args)
	}
	s.lastRule.read(l, events)
	return nil
}

func (l *Log) amount(arg int) (amount uint256.Int) {
	amount.SetBytes32(l.Words[arg][:])
	return amount
}

func (l *Log) address(arg int) chain.Address { return l.Words[arg].Address() }

func addTransfer(events *chain.Events, l *Log, kind chain.TransferKind, from, to chain.Address, amountArg int) {
	events.Transfers = append(events.Transfers, chain.Transfer{At: l.At, Token: l.Contract, From: from, To: to, Amount: l.amount(amountArg), Kind: kind})
}

func (s *subscription) onTransfers(t *chain.Token) {
	s.on(t.Address, transferTopic, 3, func(l *Log, events *chain.Events) {
		from, to, kind := l.address(1), l.address(2), chain.Payment
		switch {
		case t.SilentSupply: // the zero address is a holder like any other there
		case from.IsZero():
			kind = chain.Mint
		case to.IsZero():
			kind = chain.Burn
		}
		addTransfer(events, l, kind, from, to, 3)
	})
}

// onSupply reads the supply changes that Tether's own contracts log without a Transfer.
func (s *subscription) onSupply(t *chain.Token) {
	if !t.Multisig.IsZero() {
		s.on(t.Address, destroyTopic, 2, func(l *Log, events *chain.Events) {
			addTransfer(events, l, chain.Burn, l.address(1), chain.Address{}, 2)
		})
	}
	if t.SilentSupply {
		s.on(t.Address, issueTopic, 1, func(l *Log, events *chain.Events) {
			addTransfer(events, l, chain.Mint, chain.Address{}, t.Multisig, 1)
		})
		s.on(t.Address, redeemTopic, 1, func(l *Log, events *chain.Events) {
			addTransfer(events, l, chain.Burn, t.Multisig, chain.Address{}, 1)
		})
	}
}

func (s *subscription) onApprovals(t *chain.Token) {
	s.on(t.Address, approvalTopic, 3, func(l *Log, events *chain.Events) {
		events.Approvals = append(events.Approvals,
			chain.Approval{At: l.At, Token: t.Address, Owner: l.address(1), Spender: l.address(2), Amount: l.amount(3)})
	})
}

func (s *subscription) onPermit2(tokens []*chain.Token) {
	read := func(l *Log, events *chain.Events) {
		a := chain.Approval{At: l.At, Owner: l.address(1), Token: l.address(2), Spender: l.address(3), Via: chain.Permit2}
		if l.Words[0] != permit2LockdownTopic {
			a.Amount, a.Expires = l.amount(4), l.Words[5].int64()
		}
		if slices.ContainsFunc(tokens, func(t *chain.Token) bool { return t.Address == a.Token }) {
			events.Approvals = append(events.Approvals, a)
		}
	}
	s.on(chain.Permit2Contract, permit2ApprovalTopic, 5, read)
	s.on(chain.Permit2Contract, permit2PermitTopic, 5, read)
	s.on(chain.Permit2Contract, permit2LockdownTopic, 3, read)
}

// int64 is the word as a number, or the largest one if it is larger.
func (w *Word) int64() int64 {
	n := new(uint256.Int).SetBytes32(w[:])
	if !n.IsUint64() {
		return math.MaxInt64
	}
	return int64(min(n.Uint64(), math.MaxInt64))
}

func (s *subscription) onActs(t *chain.Token) {
	for _, name := range t.Freeze {
		for _, e := range name.Events() {
			s.on(t.Address, keccak(e.Signature), max(e.Subject, e.Amount, e.Flag), func(l *Log, events *chain.Events) {
				act := chain.Act{At: l.At, Token: t.Address, Subject: l.address(e.Subject), Action: e.Action}
				if e.Amount > 0 {
					act.Amount = l.amount(e.Amount)
				}
				if e.Flag > 0 && l.Words[e.Flag] == (Word{}) {
					act.Action = chain.Unfreeze
				}
				events.Acts = append(events.Acts, act)
			})
		}
	}
}

func (s *subscription) onSteps(t *chain.Token) {
	if t.Multisig.IsZero() {
		return
	}
	for _, e := range stepEvents {
		s.on(t.Multisig, keccak(e.signature), e.id, func(l *Log, events *chain.Events) {
			step := chain.Step{At: l.At, Token: t.Address, Kind: e.kind, ID: uint64(l.Words[e.id].int64())}
			if e.id == 2 {
				step.Signer = l.address(1)
			}
			events.Steps = append(events.Steps, step)
		})
	}
}
