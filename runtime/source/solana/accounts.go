package solana

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"filippo.io/edwards25519"
	"github.com/holiman/uint256"
	"github.com/mr-tron/base58"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

const (
	associatedProgram = "ATokenGPvbdGVxr1b2hvZbsiqW5xWH25efTNsLJA8knL"
	// holdingCalls is one call for each token program, and one for the address itself.
	holdingCalls = 3
	// liveLag is how many slots a node may trail the head, about a minute, and still speak for the present.
	liveLag = 150
	// mintsLast is how long a mint's program and permanent delegate are remembered.
	mintsLast = time.Hour
)

var programs = []string{TokenProgram, Token2022Program}

// AssociatedAccount gives the token account that an owner has by convention under one of the token programs.
func AssociatedAccount(owner, mint chain.Address, program string) chain.Address {
	programKey, _ := base58.Decode(program)
	associatedKey, _ := base58.Decode(associatedProgram)
	// It is the first hash that is no point of the curve, so that no private key can sign for it.
	for bump := byte(255); ; bump-- {
		hash := sha256.Sum256(slices.Concat(owner[:], programKey, mint[:], []byte{bump}, associatedKey, []byte("ProgramDerivedAddress")))
		if _, err := new(edwards25519.Point).SetBytes(hash[:]); err != nil {
			return hash
		}
	}
}

// contextual is an answer that names the slot that it was read at.
type contextual[T any] struct {
	Context struct{ Slot uint64 }
	Value   T
}

// accountInfo is any account in the jsonParsed encoding.
type accountInfo struct {
	Owner string
	// Data is an array where the node could not parse it.
	Data json.RawMessage
}

// tokenData is a mint or a token account.
type tokenData struct {
	Type string
	Info struct {
		Mint, State, Delegate        string
		TokenAmount, DelegatedAmount struct {
			Amount uint64 `json:",string"`
		}
		FreezeAuthority string
		Extensions      []struct {
			Extension string
			State     json.RawMessage
		}
	}
}

// parse gives nothing for an account that is missing, or of another program.
func (a *accountInfo) parse() (tokenData, error) {
	var data struct{ Parsed tokenData }
	if a == nil || !slices.Contains(programs, a.Owner) {
		return data.Parsed, nil
	}
	if err := json.Unmarshal(a.Data, &data); err != nil || data.Parsed.Type == "" {
		return data.Parsed, errNotParsed
	}
	return data.Parsed, nil
}

var errNotParsed = errors.New("an account of a token program did not come as jsonParsed")

func stateOptions(atLeast uint64) options {
	return options{Commitment: finalized, Encoding: "jsonParsed", MinContextSlot: atLeast}
}

func accountCall(address chain.Address, atLeast uint64, answer *contextual[*accountInfo]) rpc.Call {
	return rpc.Call{Method: "getAccountInfo", Params: []any{chain.Solana.Format(address), stateOptions(atLeast)}, Decode: into(answer)}
}

// checkSlot refuses state that is too old, since a proxy may drop minContextSlot or answer from a cache.
func checkSlot(e *rpc.Endpoint, slot, atLeast uint64) error {
	if slot < max(atLeast, 1) {
		return e.Fail(rpc.Behind, "it answered as of slot %d, and the chain has reached %d", slot, atLeast)
	}
	return nil
}

// live runs a read of the present state.
func (s *Source) live(ctx context.Context, read func(e *rpc.Endpoint, atLeast uint64) error) error {
	s.mu.Lock()
	atLeast := max(s.reached, liveLag) - liveLag
	s.mu.Unlock()
	return s.pool.Do(ctx, "accounts", func(e *rpc.Endpoint) error { return read(e, atLeast) })
}

// Holdings gives the owner's accounts of the enabled tokens as they are now, in the order of their addresses.
// If the address is itself such an account, it is among them.
func (s *Source) Holdings(ctx context.Context, owner chain.Address) (holdings []chain.Holding, err error) {
	err = s.live(ctx, func(e *rpc.Endpoint, atLeast uint64) (err error) {
		holdings, err = s.holdings(ctx, e, owner, atLeast)
		return err
	})
	return holdings, err
}

type keyedAccount struct {
	Pubkey  string
	Account *accountInfo
}

func (s *Source) holdings(ctx context.Context, e *rpc.Endpoint, owner chain.Address, atLeast uint64) ([]chain.Holding, error) {
	var self contextual[*accountInfo]
	owned, ownerKey := make([]contextual[[]keyedAccount], len(programs)), chain.Solana.Format(owner)
	calls := []rpc.Call{accountCall(owner, atLeast, &self)}
	for i, program := range programs {
		calls = append(calls, rpc.Call{
			Method: "getTokenAccountsByOwner", Decode: into(&owned[i]),
			Params: []any{ownerKey, map[string]string{"programId": program}, stateOptions(atLeast)},
		})
	}
	if err := s.call(ctx, e, calls...); err != nil {
		return nil, err
	}
	accounts, slot := []keyedAccount{{ownerKey, self.Value}}, self.Context.Slot
	for _, answer := range owned {
		if answer.Value == nil {
			return nil, e.Fail(rpc.Refused, "getTokenAccountsByOwner gave no list")
		}
		accounts, slot = append(accounts, answer.Value...), min(slot, answer.Context.Slot)
	}
	if err := checkSlot(e, slot, atLeast); err != nil {
		return nil, err
	}
	holdings, err := holdingsOf(accounts, tokensOf(s.network.Tokens))
	if err != nil {
		return nil, e.Fail(rpc.Refused, "unreadable answer: %v", err)
	}
	return holdings, nil
}

func holdingsOf(accounts []keyedAccount, wanted tokens) (holdings []chain.Holding, err error) {
	for _, a := range accounts {
		data, err := a.Account.parse()
		if err != nil {
			return nil, fmt.Errorf("%s: %w", a.Pubkey, err)
		}
		info := &data.Info
		token, ok := wanted[info.Mint]
		if !ok {
			continue
		}
		h := chain.Holding{Token: token, Amount: uint256.Int{info.TokenAmount.Amount}, Frozen: info.State == "frozen"}
		if err = decodeExactly(h.Account[:], key(a.Pubkey)); err == nil && info.Delegate != "" {
			h.Delegated.SetUint64(info.DelegatedAmount.Amount)
			err = decodeExactly(h.Delegate[:], key(info.Delegate))
		}
		if err != nil {
			return nil, err
		}
		holdings = append(holdings, h)
	}
	slices.SortFunc(holdings, func(a, b chain.Holding) int { return a.Account.Compare(b.Account) })
	return slices.Compact(holdings), nil
}

// mint is what we need of a token's mint. Its program is empty if there is no mint at the address.
type mint struct {
	program, permanentDelegate string
	freezable                  bool
	readAt                     time.Time
}

// FreezeAuthority reports whether anyone can freeze the token's accounts now.
func (s *Source) FreezeAuthority(ctx context.Context, token *chain.Token) (freezable bool, err error) {
	err = s.live(ctx, func(e *rpc.Endpoint, atLeast uint64) error {
		m, err := s.readMint(ctx, e, token.Address, atLeast)
		if err == nil && m.program == "" {
			return e.Fail(rpc.Refused, "it has no mint at the address of %s", token.Symbol)
		}
		freezable = m.freezable
		return err
	})
	return freezable, err
}

func (s *Source) readMint(ctx context.Context, e *rpc.Endpoint, address chain.Address, atLeast uint64) (mint, error) {
	var answer contextual[*accountInfo]
	if err := s.call(ctx, e, accountCall(address, atLeast, &answer)); err != nil {
		return mint{}, err
	}
	m := mint{readAt: time.Now()}
	data, err := answer.Value.parse()
	if data.Type == "mint" {
		m.program, m.freezable = answer.Value.Owner, data.Info.FreezeAuthority != ""
	}
	for _, x := range data.Info.Extensions {
		if err == nil && x.Extension == "permanentDelegate" {
			var state struct{ Delegate string }
			err = json.Unmarshal(x.State, &state)
			m.permanentDelegate = state.Delegate
		}
	}
	if err != nil {
		return mint{}, e.Fail(rpc.Refused, "unreadable mint: %v", err)
	}
	return m, checkSlot(e, answer.Context.Slot, atLeast)
}

// knownMint reads a mint unless it was read lately.
func (s *Source) knownMint(ctx context.Context, e *rpc.Endpoint, address chain.Address) (m mint, err error) {
	s.mu.Lock()
	m = s.mints[address]
	s.mu.Unlock()
	if time.Since(m.readAt) < mintsLast {
		return m, nil
	}
	if m, err = s.readMint(ctx, e, address, 0); err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.mints[address] = m
	}
	return m, err
}

// permanentDelegate gives that of a mint whose tokens were seen to move, so a node that denies the mint is wrong.
func (s *Source) permanentDelegate(ctx context.Context, e *rpc.Endpoint, address chain.Address) (string, error) {
	m, err := s.knownMint(ctx, e, address)
	if err != nil || m.program != "" {
		return m.permanentDelegate, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.mints, address)
	return "", e.Fail(rpc.Behind, "it has no mint at %s, which is needed to tell a seizure from a payment", chain.Solana.Format(address))
}
