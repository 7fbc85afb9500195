package evm

import (
	"golang.org/x/crypto/sha3"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

func keccak(signature string) (w Word) {
	h := sha3.NewLegacyKeccak256()
	h.Write([]byte(signature))
	h.Sum(w[:0])
	return w
}

type selector [4]byte

func selectorOf(signature string) selector {
	w := keccak(signature)
	return selector(w[:4])
}

var (
	transferTopic = keccak("Transfer(address,address,uint256)")
	approvalTopic = keccak("Approval(address,address,uint256)")
	issueTopic    = keccak("Issue(uint256)")
	redeemTopic   = keccak("Redeem(uint256)")
	destroyTopic  = keccak("DestroyedBlackFunds(address,uint256)")

	// Uniswap's Permit2 has this address on every EVM network.
	_, permit2, _        = chain.ParseAddress("0x000000000022d473030f116ddee9f6b43ac78ba3")
	permit2ApprovalTopic = keccak("Approval(address,address,address,uint160,uint48)")
	permit2PermitTopic   = keccak("Permit(address,address,address,uint160,uint48,uint48)")
	permit2LockdownTopic = keccak("Lockdown(address,address,address)")
)

// actEvent is how one event tells of an act. Arguments count from 1, and 0 is none.
type actEvent struct {
	signature       string
	action          chain.Action
	subject, amount int
	// flag is an argument that turns the freeze into an unfreeze when it is false.
	flag int
}

// scheme is one issuer family's way of freezing.
type scheme struct {
	events []actEvent
	// getter tells whether an address is frozen now.
	getter string
}

func freezeEvents(freeze, unfreeze string, subject int, more ...actEvent) []actEvent {
	return append(more, actEvent{signature: freeze, action: chain.Freeze, subject: subject},
		actEvent{signature: unfreeze, action: chain.Unfreeze, subject: subject})
}

func seizeEvent(signature string, amount int) actEvent {
	return actEvent{signature: signature, action: chain.Seize, subject: 1, amount: amount}
}

var schemes = map[chain.FreezeScheme]scheme{
	chain.TetherFreeze: {
		freezeEvents("AddedBlackList(address)", "RemovedBlackList(address)", 1, seizeEvent("DestroyedBlackFunds(address,uint256)", 2)),
		"isBlackListed(address)",
	},
	chain.USDT0Freeze: {
		freezeEvents("BlockPlaced(address)", "BlockReleased(address)", 1, seizeEvent("DestroyedBlockedFunds(address,uint256)", 2)),
		"isBlocked(address)",
	},
	chain.CircleFreeze: {freezeEvents("Blacklisted(address)", "UnBlacklisted(address)", 1), "isBlacklisted(address)"},
	// Paxos renamed its events when it upgraded its proxies, so a token has logs of both kinds.
	chain.PaxosFreeze: {
		append(freezeEvents("AddressFrozen(address)", "AddressUnfrozen(address)", 1),
			freezeEvents("FreezeAddress(address)", "UnfreezeAddress(address)", 1, seizeEvent("FrozenAddressWiped(address)", 0))...),
		"isFrozen(address)",
	},
	chain.TUSDFreeze: {events: []actEvent{
		{signature: "Blacklisted(address,bool)", action: chain.Freeze, subject: 1, flag: 2},
		seizeEvent("WipeBlacklistedAccount(address,uint256)", 2),
	}},
	chain.USD1Freeze:  {freezeEvents("Freeze(address,address)", "Unfreeze(address,address)", 2), "frozen(address)"},
	chain.RLUSDFreeze: {freezeEvents("AccountPaused(address)", "AccountUnpaused(address)", 1), "accountPaused(address)"},
}

// stepEvents are those of a Gnosis MultiSigWallet. The id is the last argument, after the signer if there is one.
var stepEvents = []struct {
	signature string
	kind      chain.StepKind
	id        int
}{
	{"Submission(uint256)", chain.Submitted, 1},
	{"Confirmation(address,uint256)", chain.Confirmed, 2},
	{"Revocation(address,uint256)", chain.Revoked, 2},
	{"Execution(uint256)", chain.Executed, 1},
	{"ExecutionFailure(uint256)", chain.Failed, 1},
}

// proposedActions are the calls to a token that a proposal can hold.
var proposedActions = map[selector]chain.Action{
	selectorOf("addBlackList(address)"):      chain.Freeze,
	selectorOf("removeBlackList(address)"):   chain.Unfreeze,
	selectorOf("destroyBlackFunds(address)"): chain.Seize,
}
