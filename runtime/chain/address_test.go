package chain

import (
	"strings"
	"testing"
)

// Tether's contracts, whose forms are public record.
const (
	tetherEVM     = "0xdac17f958d2ee523a2206206994597c13d831ec7"
	tetherTron    = "TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t"
	tetherTronHex = "41a614f803b6fd780986a42c78ec9c7f77e6ded13c"
	tetherSolana  = "Es9vMFrzaCERmJfrF4H2FYD4KCoNkY11McCe8BenwNYB"
)

var addresses = map[string]string{
	tetherEVM:                        "evm " + tetherEVM,
	strings.ToUpper(tetherEVM):       "evm " + tetherEVM,
	"\t" + tetherEVM[2:] + " \r\n":   "evm " + tetherEVM,
	tetherTron:                       "tron " + tetherTron,
	tetherTronHex:                    "tron " + tetherTron,
	"0x" + tetherTronHex:             "tron " + tetherTron,
	" " + tetherSolana:               "solana " + tetherSolana,
	strings.Repeat("1", 32):          "solana " + strings.Repeat("1", 32),
	" ":                              "empty",
	"0x":                             "0 characters after 0x",
	tetherEVM[:41]:                   "39 characters after 0x",
	tetherEVM + "00":                 "42 characters after 0x",
	tetherEVM[:41] + "g":             "no hex digit",
	tetherEVM[:20] + "\u200b" + "17": "characters after 0x",
	tetherTron[:33] + "T":            "checksum",
	strings.ToLower(tetherTron):      "base58",
	tetherSolana[:40]:                "neither a Tron address",
	"vitalik.eth":                    "nor base58",
	strings.Repeat("2", 129):         "129 characters",

	"1BoatSLRHtKNngkdXEeobR76b53LETtpyT": "neither a Tron address",
}

func TestParseAddress(t *testing.T) {
	for text, want := range addresses {
		family, a, err := ParseAddress(text)
		if err == nil && string(family)+" "+family.Format(a) != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%q: %s %s, %v; want %s", text, family, family.Format(a), err, want)
		}
	}
}

func FuzzParseAddress(f *testing.F) {
	for text := range addresses {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		family, a, err := ParseAddress(text)
		if err != nil {
			return
		}
		written := family.Format(a)
		if again, b, err := ParseAddress(written); err != nil || again != family || b != a {
			t.Errorf("%q is written %q, which reads as %s %x, %v", text, written, again, b, err)
		}
		// Only hex has more than one spelling.
		if text = strings.TrimSpace(text); text != written && (family == Solana || !strings.HasSuffix(strings.ToLower(text), EVM.Format(a)[2:])) {
			t.Errorf("%q was taken for %s", text, written)
		}
	})
}

func FuzzAddressesRoundTrip(f *testing.F) {
	f.Add([]byte{})
	f.Add([]byte(strings.Repeat("\xff", 32)))
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, family := range []Family{EVM, Tron, Solana} {
			want := AddressOf(raw[:min(len(raw), family.AddressSize())])
			if got, a, err := ParseAddress(family.Format(want)); err != nil || got != family || a != want {
				t.Errorf("%s %x reads as %s %x, %v", family, want, got, a, err)
			}
			var stored Address
			if text, _ := want.MarshalText(); stored.UnmarshalText(text) != nil || stored != want {
				t.Errorf("%x is stored as %s", want, text)
			}
		}
	})
}

var (
	hash      = strings.Repeat("aB", 32)
	signature = Solana.FormatTx(TxID{0: 200, 63: 1})
)

func TestParseTx(t *testing.T) {
	for _, text := range []string{hash, "0x" + hash, " 0X" + hash + "\n"} {
		tx, err := ParseTx(text)
		if err != nil || EVM.FormatTx(tx) != "0x"+strings.ToLower(hash) || Tron.FormatTx(tx) != strings.ToLower(hash) || !tx.Fits(Tron) || tx.Fits(Solana) {
			t.Errorf("%q: %x, %v", text, tx, err)
		}
	}
	if tx, err := ParseTx(signature); err != nil || tx != (TxID{0: 200, 63: 1}) || tx.Fits(EVM) || !tx.Fits(Solana) {
		t.Errorf("%q: %x, %v", signature, tx, err)
	}
	for _, text := range []string{"", "0x", hash[1:], hash + "0", "0x" + hash[1:] + "g", tetherEVM, tetherSolana, signature + "22", "0x" + signature} {
		if tx, err := ParseTx(text); err == nil {
			t.Errorf("%q was taken for %x", text, tx)
		}
	}
}

func FuzzParseTx(f *testing.F) {
	for _, text := range []string{hash, "0x" + hash, signature, strings.Repeat("1", 64)} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		tx, err := ParseTx(text)
		if text = strings.TrimSpace(text); err == nil && text != Solana.FormatTx(tx) &&
			(!tx.Fits(EVM) || strings.TrimPrefix(strings.ToLower(text), "0x") != Tron.FormatTx(tx)) {
			t.Errorf("%q was taken for %x", text, tx)
		}
	})
}
