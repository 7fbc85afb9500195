package devnet

import (
	"encoding/hex"
	"fmt"
	"strings"

	"github.com/holiman/uint256"
	"golang.org/x/crypto/sha3"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Hash is a block or transaction hash, a topic, or any other 32-byte word.
type Hash [32]byte

// String writes the hash as a node does.
func (h Hash) String() string { return "0x" + hex.EncodeToString(h[:]) }

// MarshalText writes the hash as a node does.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText reads 0x and 64 hex digits.
func (h *Hash) UnmarshalText(text []byte) error { return decodeFixed(h[:], text) }

// Keccak hashes the text; that of an event's signature is its first topic.
func Keccak(text string) (h Hash) {
	state := sha3.NewLegacyKeccak256()
	_, _ = state.Write([]byte(text))
	return Hash(state.Sum(h[:0]))
}

// Word encodes a number.
func Word(n uint64) Hash { return uint256.NewInt(n).Bytes32() }

// Calldata encodes a call whose arguments take a word each, such as "addBlackList(address)".
func Calldata(signature string, arguments ...Hash) []byte {
	return append([]byte(selector(signature)), words(arguments...)...)
}

// Account returns the simulated address that goes by a name.
func Account(name string) chain.Address {
	h := Keccak("devnet account " + name)
	return chain.AddressOf(h[12:])
}

func selector(signature string) string {
	h := Keccak(signature)
	return string(h[:4])
}

func words(list ...Hash) []byte {
	data := make([]byte, 0, 32*len(list))
	for _, w := range list {
		data = append(data, w[:]...)
	}
	return data
}

func boolWord(b bool) Hash {
	if b {
		return Word(1)
	}
	return Hash{}
}

// hexAddress, hexBytes and quantity are the wire forms. They are as strict as go-ethereum's, so that
// a client which works here works there.
type (
	hexAddress chain.Address
	hexBytes   []byte
	quantity   uint64
)

func (a *hexAddress) UnmarshalText(text []byte) error { return decodeFixed(a[12:], text) }

func (b hexBytes) MarshalText() ([]byte, error) { return hex.AppendEncode([]byte("0x"), b), nil }

func (b *hexBytes) UnmarshalText(text []byte) (err error) {
	digits, ok := strings.CutPrefix(string(text), "0x")
	if !ok {
		return fmt.Errorf("hex string %q without 0x prefix", text)
	}
	*b, err = hex.DecodeString(digits)
	return err
}

func (q quantity) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "0x%x", uint64(q)), nil }

func decodeFixed(into, text []byte) error {
	var b hexBytes
	if err := b.UnmarshalText(text); err != nil {
		return err
	}
	if len(b) != len(into) {
		return fmt.Errorf("hex string has length %d, want %d", 2*len(b), 2*len(into))
	}
	copy(into, b)
	return nil
}
