package devnet

import (
	"fmt"
	"slices"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// The contracts that tests need most. USDT, USDC and TetherWallet are Ethereum's.
var (
	USDT         = chain.Known("ethereum").Token("USDT").Address
	USDC         = chain.Known("ethereum").Token("USDC").Address
	TetherWallet = Multisig(chain.Known("ethereum").Token("USDT").Multisig)
	Permit2      = chain.AddressOf([]byte("\x00\x00\x00\x00\x00\x22\xd4\x73\x03\x0f\x11\x6d\xde\xe9\xf6\xb4\x3a\xc7\x8b\xa3"))
)

// Topics are hashed from their signatures here, so that a wrong constant in the indexer fails its tests.
var (
	transferTopic = Keccak("Transfer(address,address,uint256)")
	approvalTopic = Keccak("Approval(address,address,uint256)")
	issueTopic    = Keccak("Issue(uint256)")
	redeemTopic   = Keccak("Redeem(uint256)")
)

// Log is an event. The constructors fill in what it says, and mining fills in where it is.
type Log struct {
	Address chain.Address
	Topics  []Hash
	Data    []byte

	Block uint64
	// Tx may be set before mining, to carry a transaction over a reorg.
	Tx      Hash
	TxIndex uint64
	Index   uint64

	// sameTx puts the log into the transaction of the one before it.
	sameTx bool
	// effect is what the transaction did to the contracts' storage beyond moving tokens.
	effect func(*storage)
}

// Raw makes any log. Of raw logs, only transfers and approvals change what eth_call answers.
func Raw(contract chain.Address, data []byte, topics ...Hash) Log {
	return Log{Address: contract, Topics: topics, Data: data}
}

func (l Log) with(effect func(*storage)) Log {
	l.effect = effect
	return l
}

// OneTx puts logs into one transaction. Otherwise each has its own.
func OneTx(logs ...Log) []Log {
	logs = slices.Clone(logs)
	for i := range logs {
		logs[i].sameTx = i > 0
	}
	return logs
}

// Transfer is an ERC-20 transfer; from the zero address it is a mint, and to it a burn.
func Transfer(token, from, to chain.Address, amount *uint256.Int) Log {
	return Raw(token, words(amount.Bytes32()), transferTopic, Hash(from), Hash(to))
}

// TransferFrom is a transfer that uses up some of a spender's allowance and, as on chain, logs nothing of that.
func TransferFrom(token, spender, from, to chain.Address, amount *uint256.Int) Log {
	spent := *amount
	return Transfer(token, from, to, amount).with(func(s *storage) {
		key := grant{token, from, spender}
		s.allowances[key] = less(s.allowances[key], spent)
	})
}

// Approval is an ERC-20 approval.
func Approval(token, owner, spender chain.Address, amount *uint256.Int) Log {
	return Raw(token, words(amount.Bytes32()), approvalTopic, Hash(owner), Hash(spender))
}

// Permit2Approval is an allowance set on Permit2 by a call. The expiration is in Unix seconds.
func Permit2Approval(token, owner, spender chain.Address, amount *uint256.Int, expiration uint64) Log {
	return permit2("Approval(address,address,address,uint160,uint48)", grant{token, owner, spender}, amount.Bytes32(), Word(expiration))
}

// Permit2Permit is an allowance set on Permit2 by a signature.
func Permit2Permit(token, owner, spender chain.Address, amount *uint256.Int, expiration, nonce uint64) Log {
	l := permit2("Permit(address,address,address,uint160,uint48,uint48)", grant{token, owner, spender}, amount.Bytes32(), Word(expiration))
	l.Data = append(l.Data, words(Word(nonce))...)
	set := l.effect
	return l.with(func(s *storage) {
		set(s)
		s.permit(grant{token, owner, spender}).nonce = Word(nonce + 1)
	})
}

func permit2(signature string, g grant, amount, expiration Hash) Log {
	return Raw(Permit2, words(amount, expiration), Keccak(signature), Hash(g.owner), Hash(g.token), Hash(g.spender)).
		with(func(s *storage) { s.permit(g).amount, s.permit(g).expiration = amount, expiration })
}

// Permit2Lockdown revokes an allowance on Permit2.
func Permit2Lockdown(token, owner, spender chain.Address) Log {
	return Raw(Permit2, words(Hash(token), Hash(spender)), Keccak("Lockdown(address,address,address)"), Hash(owner)).
		with(func(s *storage) { s.permit(grant{token, owner, spender}).amount = Hash{} })
}

// Issue is Tether's mint, which credits the token's owner with no Transfer.
func Issue(token chain.Address, amount *uint256.Int) Log {
	return Raw(token, words(amount.Bytes32()), issueTopic)
}

// Redeem is Tether's burn, which debits the token's owner with no Transfer.
func Redeem(token chain.Address, amount *uint256.Int) Log {
	return Raw(token, words(amount.Bytes32()), redeemTopic)
}

// Issuer is one way of logging freezes.
type Issuer struct {
	scheme                  chain.FreezeScheme
	freeze, unfreeze, seize string
	// getter tells whether an account is frozen; TUSD has none.
	getter string
	// inData is set where the account is not indexed.
	inData bool
}

const paxosWipe = "FrozenAddressWiped(address)"

// The issuers. TetherIndexed is Tether's contract on Tron, and PaxosOld is Paxos's before its upgrade.
var (
	Tether        = Issuer{chain.TetherFreeze, "AddedBlackList(address)", "RemovedBlackList(address)", "DestroyedBlackFunds(address,uint256)", "isBlackListed(address)", true}
	TetherIndexed = Issuer{Tether.scheme, Tether.freeze, Tether.unfreeze, Tether.seize, Tether.getter, false}
	USDT0         = Issuer{chain.USDT0Freeze, "BlockPlaced(address)", "BlockReleased(address)", "DestroyedBlockedFunds(address,uint256)", "isBlocked(address)", false}
	Circle        = Issuer{chain.CircleFreeze, "Blacklisted(address)", "UnBlacklisted(address)", "", "isBlacklisted(address)", false}
	Paxos         = Issuer{chain.PaxosFreeze, "FreezeAddress(address)", "UnfreezeAddress(address)", paxosWipe, "isFrozen(address)", false}
	PaxosOld      = Issuer{chain.PaxosFreeze, "AddressFrozen(address)", "AddressUnfrozen(address)", paxosWipe, Paxos.getter, false}
	TUSD          = Issuer{chain.TUSDFreeze, "Blacklisted(address,bool)", "Blacklisted(address,bool)", "WipeBlacklistedAccount(address,uint256)", "", false}
	USD1          = Issuer{chain.USD1Freeze, "Freeze(address,address)", "Unfreeze(address,address)", "", "frozen(address)", false}
	RLUSD         = Issuer{chain.RLUSDFreeze, "AccountPaused(address)", "AccountUnpaused(address)", "", "accountPaused(address)", true}

	issuers = []Issuer{Tether, USDT0, Circle, Paxos, TUSD, USD1, RLUSD}
)

// Freeze freezes an account.
func (i Issuer) Freeze(token, account chain.Address) Log {
	return i.set(i.freeze, token, account, true)
}

// Unfreeze releases an account.
func (i Issuer) Unfreeze(token, account chain.Address) Log {
	return i.set(i.unfreeze, token, account, false)
}

func (i Issuer) set(signature string, token, account chain.Address, frozen bool) Log {
	l := i.about(signature, token, account)
	switch i {
	case TUSD:
		l.Data = words(boolWord(frozen))
	case USD1:
		l.Topics = slices.Insert(l.Topics, 1, Hash(Account("issuer")))
	}
	return l.with(func(s *storage) { s.frozen[holding{token, account}] = frozen })
}

// Seize destroys an account's balance, and gives the logs of that one transaction. It panics for
// Circle, USD1 and RLUSD, whose contracts have no such event.
func (i Issuer) Seize(token, account chain.Address, amount *uint256.Int) []Log {
	if i.seize == "" {
		panic(fmt.Sprintf("devnet: %s has no seizure event", i.scheme))
	}
	l := i.about(i.seize, token, account).with(func(s *storage) { delete(s.balances, holding{token, account}) })
	if i.seize == paxosWipe {
		decrease := Raw(token, words(amount.Bytes32()), Keccak("SupplyDecreased(address,uint256)"), Hash(account))
		return OneTx(l, decrease, Transfer(token, account, chain.Address{}, amount))
	}
	l.Data = append(l.Data, words(amount.Bytes32())...)
	return []Log{l}
}

func (i Issuer) about(signature string, token, account chain.Address) Log {
	if i.inData {
		return Raw(token, words(Hash(account)), Keccak(signature))
	}
	return Raw(token, nil, Keccak(signature), Hash(account))
}

// Multisig is the address of a Gnosis MultiSigWallet.
type Multisig chain.Address

// Submit proposes a call, and confirms it as its owner in the same transaction.
func (m Multisig) Submit(id uint64, owner, destination chain.Address, calldata []byte) []Log {
	submission := m.log("Submission(uint256)", Word(id)).with(func(s *storage) {
		s.proposals[proposalID{m, Word(id)}] = proposal{destination: destination, calldata: calldata}
	})
	return OneTx(submission, m.Confirm(id, owner))
}

// Confirm adds an owner's signature.
func (m Multisig) Confirm(id uint64, owner chain.Address) Log {
	return m.log("Confirmation(address,uint256)", Hash(owner), Word(id))
}

// Revoke withdraws an owner's signature.
func (m Multisig) Revoke(id uint64, owner chain.Address) Log {
	return m.log("Revocation(address,uint256)", Hash(owner), Word(id))
}

// Execute marks a proposal as carried out. The logs of the call itself go before it.
func (m Multisig) Execute(id uint64) Log {
	return m.log("Execution(uint256)", Word(id)).with(func(s *storage) {
		p := s.proposals[proposalID{m, Word(id)}]
		p.executed = true
		s.proposals[proposalID{m, Word(id)}] = p
	})
}

// Fail is an execution that reverted, which leaves the proposal open.
func (m Multisig) Fail(id uint64) Log { return m.log("ExecutionFailure(uint256)", Word(id)) }

func (m Multisig) log(signature string, indexed ...Hash) Log {
	return Raw(chain.Address(m), nil, append([]Hash{Keccak(signature)}, indexed...)...)
}
