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

	permit2ApprovalTopic = keccak("Approval(address,address,address,uint160,uint48)")
	permit2PermitTopic   = keccak("Permit(address,address,address,uint160,uint48,uint48)")
	permit2LockdownTopic = keccak("Lockdown(address,address,address)")
)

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
