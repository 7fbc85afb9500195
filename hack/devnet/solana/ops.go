package solana

import (
	"crypto/sha256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	solanasource "github.com/scanner-operator/scanner-operator/runtime/source/solana"
)

// The mints that tests need most. PYUSD is under Token-2022, with the Issuer as its permanent delegate.
var (
	USDC  = chain.Known("solana").Token("USDC").Address
	USDT  = chain.Known("solana").Token("USDT").Address
	PYUSD = chain.Known("solana").Token("PYUSD").Address
)

// Issuer signs every mint, freeze, thaw and seizure.
var Issuer = Account("issuer")

// Account returns the simulated address that goes by a name.
func Account(name string) chain.Address { return sha256.Sum256([]byte("simulated solana " + name)) }

// Dollars is an amount of a token with 6 decimals.
func Dollars(n uint64) uint64 { return n * 1_000_000 }

// TokenAccount gives the owner's associated account, which an Op uses unless it is told another.
func TokenAccount(mint, owner chain.Address) chain.Address {
	return solanasource.AssociatedAccount(owner, mint, programOf(mint))
}

func programOf(mint chain.Address) string {
	if t := chain.Known("solana").TokenAt(mint); t != nil && t.Issuer == "Paxos" {
		return solanasource.Token2022Program
	}
	return solanasource.TokenProgram
}

// The first byte of each instruction's data.
const (
	tagTransfer        = 3
	tagApprove         = 4
	tagRevoke          = 5
	tagSetAuthority    = 6
	tagMintTo          = 7
	tagBurn            = 8
	tagClose           = 9
	tagFreeze          = 10
	tagThaw            = 11
	tagTransferChecked = 12
	tagInitialize      = 18
)

// Op is one instruction of a token program. Accounts that it needs are opened before it, and a payer
// that lacks the amount is taken to have had it all along.
type Op struct {
	tag                    byte
	mint, owner, other     chain.Address
	account, into, signing chain.Address
	amount                 uint64
}

// Transfer pays from one owner to another.
func Transfer(mint, from, to chain.Address, amount uint64) Op {
	return Op{tag: tagTransfer, mint: mint, owner: from, other: to, amount: amount}
}

// Mint issues tokens to an owner.
func Mint(mint, to chain.Address, amount uint64) Op {
	return Op{tag: tagMintTo, mint: mint, owner: to, amount: amount, signing: Issuer}
}

// Burn destroys some of an owner's tokens.
func Burn(mint, from chain.Address, amount uint64) Op {
	return Op{tag: tagBurn, mint: mint, owner: from, amount: amount}
}

// Seize is a burn that the Issuer signs. It is a seizure for a mint with a permanent delegate.
func Seize(mint, from chain.Address, amount uint64) Op { return Burn(mint, from, amount).By(Issuer) }

// Approve gives the owner's account a delegate.
func Approve(mint, owner, delegate chain.Address, amount uint64) Op {
	return Op{tag: tagApprove, mint: mint, owner: owner, other: delegate, amount: amount}
}

// Revoke takes the delegate away.
func Revoke(mint, owner chain.Address) Op { return Op{tag: tagRevoke, mint: mint, owner: owner} }

// Freeze freezes the owner's account.
func Freeze(mint, owner chain.Address) Op {
	return Op{tag: tagFreeze, mint: mint, owner: owner, signing: Issuer}
}

// Thaw releases the owner's account.
func Thaw(mint, owner chain.Address) Op {
	return Op{tag: tagThaw, mint: mint, owner: owner, signing: Issuer}
}

// Close closes the owner's account.
func Close(mint, owner chain.Address) Op { return Op{tag: tagClose, mint: mint, owner: owner} }

// HandOver gives the owner's account, with its balance, to another owner.
func HandOver(mint, owner, to chain.Address) Op {
	return Op{tag: tagSetAuthority, mint: mint, owner: owner, other: to}
}

// On names the owner's token account.
func (op Op) On(account chain.Address) Op {
	op.account = account
	return op
}

// Into names the token account that a transfer goes to.
func (op Op) Into(account chain.Address) Op {
	op.into = account
	return op
}

// By names who signs in place of the owner, such as a delegate.
func (op Op) By(authority chain.Address) Op {
	op.signing = authority
	return op
}

// Tx is a transaction.
type Tx struct {
	Ops []Op
	// Failed makes a transaction that is in the block, and changes nothing.
	Failed bool
	// Inner has another program call the instructions, in a versioned transaction whose accounts
	// come from a lookup table.
	Inner bool
}
