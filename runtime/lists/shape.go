package lists

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// ErrNoAddress is Classify's answer to text that resembles no address at all.
var ErrNoAddress = errors.New("this is no address; correct it, or start the line with # to make it a comment")

const errorValue = `#(VALUE!|REF!|NUM!|NAME\?|N/A)`

var (
	// spreadsheetDamage is what a spreadsheet leaves of an address that it took for a number or a formula.
	spreadsheetDamage = regexp.MustCompile(`^([0-9.,]+[eE]\+?[0-9]{2}|[0-9][0-9.,]{29,}|` + errorValue + `)$`)
	// embedded finds the better part of an EVM or Tron address anywhere in a text.
	embedded  = regexp.MustCompile(`(?i:\b0x[0-9a-f]{8}|[0-9a-f]{30})|\bT[9A-Z][0-9A-Za-z]{28,38}\b`)
	evmStart  = regexp.MustCompile(`^0[xX]\S*$`)
	tronStart = regexp.MustCompile(`^T[9A-Z][0-9A-Za-z.…]{3,38}$`)
	// tronFolded is a Tron address put in lower case, which cannot be undone.
	tronFolded = regexp.MustCompile(`^t[9a-z][0-9a-z]{32}$`)
	// solanaLike is base58 too long for Bitcoin's family and too short for Polkadot's or Monero's.
	solanaLike = regexp.MustCompile(`^[0-9A-Za-z]{38,45}$`)
	// hex32 is the form of Sui and Aptos addresses, and of the Monero payment id that OFAC lists.
	hex32     = regexp.MustCompile(`^(0x)?[0-9a-fA-F]{64}$`)
	otherCoin = regexp.MustCompile(`^(([a-z]+:)?[0-9A-Za-z]{25,128}|[EU]Q[0-9A-Za-z_-]{46})$`)
)

// Classify tells an address's family by its shape. The address of another coin gives no family and no
// error. Text that looks like a damaged address of ours gives an error that says how, without quoting it.
func Classify(text string) (chain.Family, chain.Address, error) {
	text = tidy(text)
	if spreadsheetDamage.MatchString(text) && !isAllDigitAddress(text) {
		return "", chain.Address{}, errors.New("a spreadsheet has turned the address into a number or an error; format the column as text and enter it again")
	}
	family, address, err := chain.ParseAddress(text)
	switch {
	case err == nil:
		return family, address, nil
	case hex32.MatchString(text) && !strings.HasPrefix(strings.TrimPrefix(text, "0x"), strings.Repeat("0", 24)):
		err = nil
	case looksDamaged(text):
		err = fmt.Errorf("this looks like a damaged address: %w", err)
	case otherCoin.MatchString(text):
		err = nil
	default:
		err = ErrNoAddress
	}
	return "", chain.Address{}, err
}

// isAllDigitAddress spares Solana's system addresses, such as 32 ones, from being taken for numbers.
func isAllDigitAddress(text string) bool {
	family, _, _ := chain.ParseAddress(text)
	return family == chain.Solana && strings.HasPrefix(text, "1111")
}

func looksDamaged(text string) bool {
	if evmStart.MatchString(text) || embedded.MatchString(text) || tronFolded.MatchString(text) {
		return true
	}
	if family, _, _ := chain.ParseAddress("T" + text); family == chain.Tron {
		return true
	}
	// Mixed case sets base58 apart from bech32 and from a name in capitals.
	mixed := text != strings.ToLower(text) && text != strings.ToUpper(text)
	return mixed && (solanaLike.MatchString(text) || tronStart.MatchString(text) && !namesAddress(text))
}

// tidy drops what pasting puts around a value: spaces, invisible marks and quotes.
func tidy(text string) string {
	return strings.TrimFunc(text, func(r rune) bool {
		return unicode.IsSpace(r) || unicode.In(r, unicode.Cf, unicode.Quotation_Mark)
	})
}
