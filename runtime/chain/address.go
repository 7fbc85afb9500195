// Package chain holds networks, tokens, addresses, amounts and the events read from a chain. It does no I/O.
package chain

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/mr-tron/base58"
)

// Family is a group of networks that write addresses alike.
type Family string

// The families.
const (
	EVM    Family = "evm"
	Tron   Family = "tron"
	Solana Family = "solana"
)

// Address is an account. EVM and Tron accounts fill the last 20 bytes, as in an ABI word.
type Address [32]byte

// TxID is a transaction id. A hash fills the first 32 bytes, and a Solana signature all 64.
type TxID [64]byte

const (
	tronPrefix = 0x41
	// maxText bounds what reaches the base58 decoder, whose cost is quadratic.
	maxText = 128
)

// AddressSize is the number of bytes in the family's addresses.
func (f Family) AddressSize() int {
	if f == Solana {
		return 32
	}
	return 20
}

// TxSize is the number of bytes in the family's transaction ids.
func (f Family) TxSize() int {
	if f == Solana {
		return 64
	}
	return 32
}

// Title names the family in a sentence.
func (f Family) Title() string {
	return map[Family]string{EVM: "EVM", Tron: "Tron", Solana: "Solana"}[f]
}

// AddressOf makes an address from its 20 or 32 bytes.
func AddressOf(b []byte) (a Address) {
	copy(a[32-len(b):], b)
	return a
}

// Compare orders addresses by their bytes.
func (a Address) Compare(b Address) int { return bytes.Compare(a[:], b[:]) }

// IsZero reports whether a is the address that mints come from and burns go to.
func (a Address) IsZero() bool { return a == Address{} }

// MarshalText writes the 32 bytes as hex. It is the stored form; people read Family.Format's.
func (a Address) MarshalText() ([]byte, error) { return hex.AppendEncode(nil, a[:]), nil }

// UnmarshalText reads what MarshalText wrote.
func (a *Address) UnmarshalText(text []byte) error {
	if len(text) != 2*len(a) {
		return fmt.Errorf("stored address has %d digits", len(text))
	}
	_, err := hex.Decode(a[:], text)
	return err
}

// Format writes an address as the family's users do; EVM addresses come in lower case.
func (f Family) Format(a Address) string {
	switch f {
	case Tron:
		body := append(append(make([]byte, 0, 25), tronPrefix), a[12:]...)
		return base58.Encode(append(body, checksum(body)...))
	case Solana:
		return base58.Encode(a[:])
	default:
		return hexText(a[12:])
	}
}

// FormatTx writes a transaction id as the family's explorers do.
func (f Family) FormatTx(tx TxID) string {
	switch f {
	case Tron:
		return hex.EncodeToString(tx[:32])
	case Solana:
		return base58.Encode(tx[:])
	default:
		return hexText(tx[:32])
	}
}

func hexText(b []byte) string {
	var buf [66]byte
	return string(hex.AppendEncode(append(buf[:0], "0x"...), b))
}

func checksum(body []byte) []byte {
	once := sha256.Sum256(body)
	twice := sha256.Sum256(once[:])
	return twice[:4]
}

// ParseAddress reads an address and tells its family by shape. It ignores surrounding spaces and the
// case of hex, and takes Tron's hex form too (41 and 40 digits). The error says why the text is no address.
func ParseAddress(text string) (Family, Address, error) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", Address{}, errors.New("it is empty")
	}
	if len(text) > maxText {
		return "", Address{}, fmt.Errorf("it has %d characters, and an address has 44 at most", len(text))
	}
	digits, prefixed := cutHexPrefix(text)
	raw, hexErr := hex.DecodeString(digits)
	switch {
	case hexErr == nil && len(raw) == 21 && raw[0] == tronPrefix:
		return Tron, AddressOf(raw[1:]), nil
	case hexErr == nil && len(raw) == 20:
		return EVM, AddressOf(raw), nil
	case prefixed && len(digits) != 40:
		return "", Address{}, fmt.Errorf("it has %d characters after 0x, and an EVM address has 40 hex digits", len(digits))
	case prefixed:
		return "", Address{}, errors.New("it has a character after 0x that is no hex digit")
	}
	return parseBase58Address(text)
}

func parseBase58Address(text string) (Family, Address, error) {
	raw, err := base58.Decode(text)
	switch {
	case err != nil:
		return "", Address{}, errors.New("it is neither 0x and 40 hex digits nor base58")
	case len(raw) == 32:
		return Solana, AddressOf(raw), nil
	case len(raw) != 25 || text[0] != 'T':
		return "", Address{}, errors.New("it is base58, but neither a Tron address (T and 33 characters) nor a Solana address (32 bytes)")
	case raw[0] != tronPrefix || !bytes.Equal(checksum(raw[:21]), raw[21:]):
		return "", Address{}, errors.New("it looks like a Tron address, but its checksum is wrong; letter case matters")
	}
	return Tron, AddressOf(raw[1:21]), nil
}

// ParseTx reads a transaction id: 32 bytes of hex, with or without 0x, or a base58 Solana signature.
func ParseTx(text string) (TxID, error) {
	var tx TxID
	text = strings.TrimSpace(text)
	digits, _ := cutHexPrefix(text)
	if len(digits) == 64 {
		if _, err := hex.Decode(tx[:32], []byte(digits)); err == nil {
			return tx, nil
		}
	}
	if len(text) <= maxText {
		if raw, err := base58.Decode(text); err == nil && len(raw) == len(tx) {
			return TxID(raw), nil
		}
	}
	return TxID{}, errors.New("a transaction id is 64 hex digits, with or without 0x, or a base58 Solana signature")
}

// Fits reports whether the id has the shape of the family's transaction ids.
func (tx TxID) Fits(f Family) bool { return ([32]byte(tx[32:]) != [32]byte{}) == (f == Solana) }

func cutHexPrefix(text string) (string, bool) {
	if len(text) >= 2 && text[0] == '0' && text[1]|0x20 == 'x' {
		return text[2:], true
	}
	return text, false
}
