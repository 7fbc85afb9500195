package devnet

import (
	"slices"
	"strconv"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

type (
	holding    struct{ token, account chain.Address }
	grant      struct{ token, owner, spender chain.Address }
	permit     struct{ amount, expiration, nonce Hash }
	proposalID struct {
		wallet Multisig
		id     Hash
	}
	proposal struct {
		destination chain.Address
		calldata    []byte
		executed    bool
	}
)

// storage is a contract's state. It is worked out from the logs for each call, so reorgs and calls
// at past blocks need no bookkeeping.
type storage struct {
	// token is nil for a contract that the registry lacks.
	token      *chain.Token
	required   uint64
	balances   map[holding]uint256.Int
	allowances map[grant]uint256.Int
	frozen     map[holding]bool
	permits    map[grant]*permit
	proposals  map[proposalID]proposal
}

func (v view) storageAt(number uint64, contract chain.Address) *storage {
	s := &storage{
		required: v.node.opts.Required, balances: map[holding]uint256.Int{}, allowances: map[grant]uint256.Int{},
		frozen: map[holding]bool{}, permits: map[grant]*permit{}, proposals: map[proposalID]proposal{},
	}
	if network := chain.Known(strconv.FormatInt(v.node.opts.ChainID, 10)); network != nil {
		s.token = network.TokenAt(contract)
	}
	for _, b := range v.between(0, number) {
		for _, l := range b.Logs {
			if l.Address == contract {
				s.apply(l)
			}
		}
	}
	return s
}

func (s *storage) apply(l Log) {
	if from, to, amount, ok := l.erc20(transferTopic); ok {
		s.move(l.Address, from, to, amount)
	} else if owner, spender, amount, ok := l.erc20(approvalTopic); ok {
		s.allowances[grant{l.Address, owner, spender}] = amount
	} else if s.token != nil && s.token.SilentSupply && len(l.Topics) == 1 && len(l.Data) == 32 {
		switch amount.SetBytes32(l.Data); l.Topics[0] {
		case issueTopic:
			s.move(l.Address, chain.Address{}, s.token.Multisig, amount)
		case redeemTopic:
			s.move(l.Address, s.token.Multisig, chain.Address{}, amount)
		}
	}
	if l.effect != nil {
		l.effect(s)
	}
}

func (s *storage) move(token, from, to chain.Address, amount uint256.Int) {
	s.balances[holding{token, from}] = less(s.balances[holding{token, from}], amount)
	balance := s.balances[holding{token, to}]
	s.balances[holding{token, to}] = *balance.Add(&balance, &amount)
}

// less stops at zero: simulated accounts may spend what they never received.
func less(a, b uint256.Int) uint256.Int {
	if _, under := a.SubOverflow(&a, &b); under {
		a.Clear()
	}
	return a
}

func (s *storage) permit(g grant) *permit {
	if s.permits[g] == nil {
		s.permits[g] = &permit{}
	}
	return s.permits[g]
}

// read answers a call, or reports that it reverts.
func (s *storage) read(contract chain.Address, calldata []byte) ([]byte, bool) {
	is := func(signature string, arguments int) bool {
		return len(calldata) >= 4+32*arguments && string(calldata[:4]) == selector(signature)
	}
	argument := func(i int) chain.Address { return chain.Address(calldata[4+32*i:]) }
	switch {
	case is("balanceOf(address)", 1):
		balance := s.balances[holding{contract, argument(0)}]
		return words(balance.Bytes32()), true
	case is("allowance(address,address)", 2):
		allowance := s.allowances[grant{contract, argument(0), argument(1)}]
		return words(allowance.Bytes32()), true
	case is("allowance(address,address,address)", 3) && contract == Permit2:
		p := s.permit(grant{token: argument(1), owner: argument(0), spender: argument(2)})
		return words(p.amount, p.expiration, p.nonce), true
	case is("required()", 0):
		return words(Word(s.required)), true
	case is("transactions(uint256)", 1):
		p := s.proposals[proposalID{Multisig(contract), Hash(argument(0))}]
		head := words(Hash(p.destination), Word(0), Word(4*32), boolWord(p.executed), Word(uint64(len(p.calldata))))
		return slices.Concat(head, p.calldata, make([]byte, -len(p.calldata)&31)), true
	}
	for _, i := range issuers {
		// A known token has only its issuer's getter, so that asking for the wrong one fails here too.
		if i.getter != "" && is(i.getter, 1) && (s.token == nil || slices.Contains(s.token.Freeze, i.scheme)) {
			return words(boolWord(s.frozen[holding{contract, argument(0)}])), true
		}
	}
	return nil, false
}
