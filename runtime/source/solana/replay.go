package solana

import (
	"bytes"
	"cmp"
	"errors"
	"strconv"

	"github.com/go-faster/jx"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
)

// account is a token account at one point of a transaction.
type account struct {
	key, mint, owner key
	balance          uint64
	// undelegated is set while the account is known to have no delegate.
	undelegated bool
}

// replay follows a transaction's instructions, since they name token accounts, whose mint and owner
// can change on the way.
type replay struct {
	*findings
	wanted   tokens
	accounts []*account
	at       chain.At
	decoded  map[string]chain.Address
	// err is the first key that was no address.
	err error
}

func (tx *transaction) replay(f *findings) error {
	before, beforeErr := tx.appendBalances(tx.opening[:0], tx.before)
	after, afterErr := tx.appendBalances(tx.closing[:0], tx.after)
	instructions, listErr := tx.inOrder()
	id, idErr := tx.id()
	if err := cmp.Or(beforeErr, afterErr, listErr, idErr); err != nil {
		return err
	}
	if tx.opening, tx.closing, tx.instructions = before, after, instructions; tx.decoded == nil {
		tx.decoded = map[string]chain.Address{}
	}
	clear(tx.decoded)
	r := replay{findings: f, wanted: tx.wanted, at: chain.At{Tx: id}, decoded: tx.decoded}
	for i := range before {
		r.noteOwner(&before[i])
		r.accounts = append(r.accounts, &before[i])
	}
	for _, a := range after {
		known := r.account(a.key)
		if known.mint == nil || !bytes.Equal(known.owner, a.owner) || !bytes.Equal(known.mint, a.mint) {
			r.noteOwner(&a)
		}
		if known.mint == nil {
			known.mint, known.owner = a.mint, a.owner
		}
	}
	for i := range instructions {
		r.at.Index = uint32(i)
		r.apply(&instructions[i])
	}
	for _, a := range after {
		if _, wanted := r.wanted[string(a.mint)]; wanted && tx.inner == nil && r.account(a.key).balance != a.balance {
			f.unexplained = true
		}
	}
	return r.err
}

func (tx *transaction) appendBalances(accounts []account, raw jx.Raw) ([]account, error) {
	err := each(raw, func(d *checked) error {
		var a account
		var amount []byte
		err := d.members(func(name []byte) (err error) {
			switch string(name) {
			case "accountIndex":
				a.key, err = tx.readKey(d)
			case "mint":
				a.mint, err = d.str()
			case "owner":
				a.owner, err = d.str()
			case "uiTokenAmount":
				amount, err = stringMember(d, "amount")
			default:
				d.raw()
			}
			return err
		})
		if err == nil {
			a.balance, err = strconv.ParseUint(string(amount), 10, 64)
		}
		accounts = append(accounts, a)
		return err
	})
	return accounts, err
}

// inOrder lists the instructions as they ran: each outer one, then those that it called.
func (tx *transaction) inOrder() ([]instruction, error) {
	inner, called := map[int][]instruction{}, tx.called[:0]
	err := each(tx.inner, func(d *checked) error {
		index, start := -1, len(called)
		err := d.members(func(name []byte) (err error) {
			switch string(name) {
			case "index":
				index, err = d.index()
			case "instructions":
				err = d.elements(func(d *checked) (err error) {
					called, err = tx.appendInstruction(called, d)
					return err
				})
			default:
				d.raw()
			}
			return err
		})
		if inner[index] != nil {
			return errors.New("an instruction has two lists of inner ones")
		}
		inner[index] = called[start:]
		return err
	})
	if err != nil {
		return nil, err
	}
	tx.called = called
	list, outer := tx.instructions[:0], 0
	err = each(tx.outer, func(d *checked) (err error) {
		list, err = tx.appendInstruction(list, d)
		list = append(list, inner[outer]...)
		delete(inner, outer)
		outer++
		return err
	})
	if err == nil && len(inner) > 0 {
		err = errors.New("inner instructions belong to no outer one")
	}
	return list, err
}

func (r *replay) account(k key) *account {
	for _, a := range r.accounts {
		if bytes.Equal(a.key, k) {
			return a
		}
	}
	a := &account{key: k}
	r.accounts = append(r.accounts, a)
	return a
}

func (r *replay) address(k key) chain.Address {
	a, ok := r.decoded[string(k)]
	if !ok {
		r.err = cmp.Or(r.err, decodeExactly(a[:], k))
		r.decoded[string(k)] = a
	}
	return a
}

// owner falls back on the token account, for the old blocks that name no owners.
func (r *replay) owner(a *account) chain.Address {
	if len(a.owner) == 0 {
		return r.address(a.key)
	}
	return r.address(a.owner)
}

func (r *replay) noteOwner(a *account) {
	if _, wanted := r.wanted[string(a.mint)]; wanted {
		r.Accounts = append(r.Accounts, source.Ownership{Account: r.address(a.key), Owner: r.owner(a)})
	}
}

func (r *replay) apply(in *instruction) {
	if in.verb == nothing {
		return
	}
	a := r.account(in.keys[subject])
	switch {
	case in.verb == open:
		*a = account{key: a.key, mint: in.keys[theMint], owner: in.keys[other], undelegated: true}
	case in.keys[theMint] != nil:
		a.mint = in.keys[theMint]
	case in.verb == transfer && a.mint == nil:
		a.mint = r.account(in.keys[other]).mint
	}
	token, wanted := r.wanted[string(a.mint)]
	if !wanted {
		return
	}
	switch in.verb {
	case transfer:
		to := r.account(in.keys[other])
		r.debit(token, a, in)
		to.balance += in.amount
		r.move(token, r.owner(a), r.owner(to), in.amount, chain.Payment)
	case mintTo:
		a.balance += in.amount
		r.move(token, chain.Address{}, r.owner(a), in.amount, chain.Mint)
	case burn:
		r.debit(token, a, in)
		r.move(token, r.owner(a), chain.Address{}, in.amount, chain.Burn)
	case approve:
		a.owner, a.undelegated = in.keys[authority], false // only the owner may approve
		r.delegate(token, a, r.address(in.keys[other]), in.amount)
	case revoke, closeAccount:
		r.undelegate(token, a)
	case setOwner:
		// Handing over an account hands over its balance, with no transfer to show for it.
		r.undelegate(token, a)
		from := r.owner(a)
		if a.owner = in.keys[other]; a.balance > 0 && from != r.owner(a) {
			r.move(token, from, r.owner(a), a.balance, chain.Payment)
		}
	case freeze:
		r.Acts = append(r.Acts, r.act(token, a, chain.Freeze))
	case thaw:
		r.Acts = append(r.Acts, r.act(token, a, chain.Unfreeze))
	default:
	}
}

func (r *replay) move(token, from, to chain.Address, amount uint64, kind chain.TransferKind) {
	r.Transfers = append(r.Transfers, chain.Transfer{At: r.at, Token: token, From: from, To: to, Amount: uint256.Int{amount}, Kind: kind})
}

func (r *replay) debit(token chain.Address, a *account, in *instruction) {
	a.balance -= min(a.balance, in.amount)
	if signer := in.keys[authority]; in.extended && in.amount > 0 && len(a.owner) > 0 && len(signer) > 0 && !bytes.Equal(signer, a.owner) {
		act := r.act(token, a, chain.Seize)
		act.Amount.SetUint64(in.amount)
		r.takings = append(r.takings, taking{act, string(signer)})
	}
}

func (r *replay) act(token chain.Address, a *account, action chain.Action) chain.Act {
	return chain.Act{At: r.at, Token: token, Subject: r.owner(a), Account: r.address(a.key), Action: action}
}

func (r *replay) delegate(token chain.Address, a *account, spender chain.Address, amount uint64) {
	r.Approvals = append(r.Approvals, chain.Approval{
		At: r.at, Token: token, Owner: r.owner(a), Spender: spender, Account: r.address(a.key), Amount: uint256.Int{amount}, Via: chain.Delegate,
	})
}

// undelegate spares the row for the many accounts that a swap opens and closes.
func (r *replay) undelegate(token chain.Address, a *account) {
	if !a.undelegated {
		r.delegate(token, a, chain.Address{}, 0)
	}
	a.undelegated = true
}
