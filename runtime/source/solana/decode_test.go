package solana

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-faster/jx"
	"github.com/mr-tron/base58"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

var (
	network   = chain.Known("solana")
	allTokens = tokensOf(network.Tokens)
	format    = chain.Solana.Format
)

// recordedBlock gives a recording as the result of getBlock; a transaction becomes a block of one.
func recordedBlock(t testing.TB, name string) []byte {
	data := recorded.Read(t, name)
	var answer struct{ Result json.RawMessage }
	if err := json.Unmarshal(data, &answer); err != nil {
		t.Fatal(err)
	}
	if answer.Result != nil {
		data = answer.Result
	}
	var compact bytes.Buffer // as a node sends it
	if err := json.Compact(&compact, data); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(name, "/block-") {
		return compact.Bytes()
	}
	return blockOf(compact.Bytes())
}

func blockOf(txs ...[]byte) []byte {
	return fmt.Appendf(nil, `{"transactions":[%s],"parentSlot":1,"blockTime":1700000000}`, bytes.Join(txs, []byte(",")))
}

func decode(data []byte) (*block, error) {
	return readBlock(jx.DecodeBytes(data), 1<<40, allTokens, true)
}

func mustDecode(t testing.TB, data []byte) *block {
	t.Helper()
	b, err := decode(data)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

type tally struct {
	Transfers int
	Sum       uint64 `json:",string"`
}

func payments(b *block) map[string]tally {
	tallies := map[string]tally{}
	for _, transfer := range b.Transfers {
		if symbol := network.TokenAt(transfer.Token).Symbol; transfer.Kind == chain.Payment {
			tallies[symbol] = tally{tallies[symbol].Transfers + 1, tallies[symbol].Sum + transfer.Amount.Uint64()}
		}
	}
	return tallies
}

func recordedAnswers(t testing.TB) map[string]map[string]tally {
	var all map[string]json.RawMessage
	if err := json.Unmarshal(recorded.Read(t, "answers.json"), &all); err != nil {
		t.Fatal(err)
	}
	answers := map[string]map[string]tally{}
	for name, raw := range all {
		var answer struct{ Tokens map[string]tally }
		if strings.HasPrefix(name, "solana/") {
			if err := json.Unmarshal(raw, &answer); err != nil {
				t.Fatal(err)
			}
			answers[name] = answer.Tokens
		}
	}
	if len(answers) < 15 {
		t.Fatalf("only %d recordings have answers", len(answers))
	}
	return answers
}

func TestRecordingsGiveTheirAnswers(t *testing.T) {
	for name, want := range recordedAnswers(t) {
		b := mustDecode(t, recordedBlock(t, name))
		if got := payments(b); !reflect.DeepEqual(got, want) || len(b.Acts)+len(b.takings) > 0 || b.unexplained {
			t.Errorf("%s: got %v, want %v; acts %v, takings %v, unexplained %v", name, got, want, b.Acts, b.takings, b.unexplained)
		}
	}
}

func TestARecordingWithoutInnerInstructionsIsNoticed(t *testing.T) {
	b := mustDecode(t, recordedBlock(t, "solana/block-versioned-cut.json"))
	if got := payments(b); len(got) != 1 || got["USDC"] != (tally{1, 22299044}) || !b.unexplained {
		t.Errorf("got %v, unexplained %v", got, b.unexplained)
	}
}

func TestARecordedTransferNamesOwnersWhoseAccountsAreAssociated(t *testing.T) {
	b := mustDecode(t, recordedBlock(t, "solana/tx-usdc-transfer.json"))
	got := b.Transfers[0]
	if format(got.From) != "37BenMAXFJMo3GaXKb2XLsNQXmd6VbbdShZWnwDj9D6k" || format(got.To) != "3UJQqKq8Xyx4aVRmHgEwpQZiW7toYRQCTy6Bgp1RdKnK" ||
		got.Index != 7 || !strings.HasPrefix(chain.Solana.FormatTx(got.Tx), "4dHnggcXjvmM") || len(b.Accounts) != 2 {
		t.Errorf("got %+v", b.findings)
	}
	for _, o := range b.Accounts {
		if derived := AssociatedAccount(o.Owner, got.Token, TokenProgram); derived != o.Account {
			t.Errorf("derived %s, and the chain has %s", format(derived), format(o.Account))
		}
	}
}

// The synthetic transactions below name these keys, by index.
const (
	kProgram = iota
	kMint
	kSource
	kDestination
	kPayer
	kRecipient
	kThird
)

func syntheticKey(i int) string {
	switch i {
	case kProgram:
		return Token2022Program
	case kMint:
		return format(network.Token("PYUSD").Address)
	}
	return format(chain.Address{0: 7, 31: byte(i)})
}

// synthetic makes a transaction in which the payer's source holds 100, and the recipient's destination exists.
func synthetic(instructions ...string) []byte {
	var keys []string
	for i := range kThird + 1 {
		keys = append(keys, fmt.Sprintf("%q", syntheticKey(i)))
	}
	balance := func(account, owner int, amount string) string {
		return fmt.Sprintf(`{"accountIndex":%d,"mint":%s,"owner":%s,"uiTokenAmount":{"amount":%q}}`, account, keys[kMint], keys[owner], amount)
	}
	text := fmt.Sprintf(`{"meta":{"err":null,"innerInstructions":[],"preTokenBalances":[%s,%s],"postTokenBalances":[]},`+
		`"transaction":{"signatures":[%q],"message":{"accountKeys":[%s],"instructions":[%s]}}}`,
		balance(kSource, kPayer, "100"), balance(kDestination, kRecipient, "0"), chain.Solana.FormatTx(chain.TxID{0: 1, 63: 1}),
		strings.Join(keys, ","), strings.Join(instructions, ","))
	for i, k := range keys {
		text = strings.ReplaceAll(text, fmt.Sprint("$", i), k)
	}
	return blockOf([]byte(text))
}

func raw(data string, accounts ...int) string {
	list, _ := json.Marshal(accounts)
	return fmt.Sprintf(`{"programIdIndex":0,"accounts":%s,"data":%q}`, list, base58.Encode([]byte(data)))
}

func parsed(kind, info string) string {
	return fmt.Sprintf(`{"programId":$0,"parsed":{"info":{%s},"type":%q}}`, info, kind)
}

func u64(n uint64) string { return string(binary.LittleEndian.AppendUint64(nil, n)) }

var thirdKey = string([]byte{0: 7, 31: kThird})

// syntheticCases give the same instructions in both encodings. In want, an address is the index of its key.
var syntheticCases = []struct {
	name, json, jsonParsed, want string
}{
	{"transfer with fee", raw("\x1a\x01"+u64(1<<64-1)+"\x06"+u64(2), 2, 1, 3, 4),
		parsed("transferCheckedWithFee", `"source":$2,"mint":$1,"destination":$3,"authority":$4,"feeAmount":{"amount":"2"},"tokenAmount":{"amount":"18446744073709551615"}`),
		"0 transfer 4>5 18446744073709551615"},
	{"transfer by another", raw("\x0c"+u64(9)+"\x06", 2, 1, 3, 6),
		parsed("transferChecked", `"source":$2,"mint":$1,"destination":$3,"multisigAuthority":$6,"tokenAmount":{"amount":"9"}`),
		"0 transfer 4>5 9; 0 taken 4 9"},
	{"mint", raw("\x0e"+u64(5)+"\x06", 1, 3, 6), parsed("mintToChecked", `"account":$3,"mint":$1,"mintAuthority":$6,"tokenAmount":{"amount":"5"}`),
		"0 mint 0>5 5"},
	{"burn", raw("\x08"+u64(5), 2, 1, 4), parsed("burn", `"account":$2,"mint":$1,"authority":$4,"amount":"5"`), "0 burn 4>0 5"},
	{"permissioned burn", raw("\x2e\x01"+u64(5), 2, 1, 6, 4),
		parsed("permissionedBurn", `"account":$2,"mint":$1,"permissionedBurnAuthority":$6,"authority":$4,"amount":"5"`), "0 burn 4>0 5"},
	{"approve", raw("\x0d"+u64(8)+"\x06", 2, 1, 6, 4),
		parsed("approveChecked", `"source":$2,"mint":$1,"delegate":$6,"owner":$4,"tokenAmount":{"amount":"8"}`), "0 delegate 4>6 on 2 8"},
	{"revoke", raw("\x05", 2, 4), parsed("revoke", `"source":$2,"owner":$4`), "0 delegate 4>0 on 2 0"},
	{"close", raw("\x09", 3, 6, 5), parsed("closeAccount", `"account":$3,"destination":$6,"owner":$5`), "0 delegate 5>0 on 3 0"},
	{"freeze and thaw", raw("\x0a", 2, 1, 6) + "," + raw("\x0b", 2, 1, 6),
		parsed("freezeAccount", `"account":$2,"mint":$1,"multisigFreezeAuthority":$6`) + "," + parsed("thawAccount", `"account":$2,"mint":$1`),
		"0 freeze 4 on 2; 1 unfreeze 4 on 2"},
	{"a new owner", raw("\x06\x02\x01"+thirdKey, 2, 4),
		parsed("setAuthority", `"account":$2,"authority":$4,"authorityType":"accountOwner","newAuthority":$6`),
		"0 transfer 4>6 100; 0 delegate 4>0 on 2 0"},
	{"a new close authority", raw("\x06\x03\x01"+thirdKey, 2, 4),
		parsed("setAuthority", `"account":$2,"authority":$4,"authorityType":"closeAccount","newAuthority":$6`), ""},
	{"an account within one transaction",
		raw("\x01", 6, 1, 5, 0) + "," + raw("\x03"+u64(3), 2, 6, 4) + "," + raw("\x03"+u64(3), 6, 2, 5) + "," + raw("\x09", 6, 5, 5),
		parsed("initializeAccount", `"account":$6,"mint":$1,"owner":$5`) + "," +
			parsed("transfer", `"source":$2,"destination":$6,"authority":$4,"amount":"3"`) + "," +
			parsed("transfer", `"source":$6,"destination":$2,"authority":$5,"amount":"3"`) + "," + parsed("closeAccount", `"account":$6,"owner":$5`),
		"1 transfer 4>5 3; 2 transfer 5>4 3"},
	{"no known owner", raw("\x03"+u64(3), 2, 6, 4), parsed("transfer", `"source":$2,"destination":$6,"authority":$4,"amount":"3"`),
		"0 transfer 4>6 3"},
	{"batch", raw("\xff\x03\x09\x03"+u64(1)+"\x01\x01\x11\x03\x09\x03"+u64(1), 2, 3, 4, 2, 2, 3, 4),
		parsed("batch", `"instructions":[{"type":"transfer","info":{"source":$2,"destination":$3,"authority":$4,"amount":"1"}},`+
			`{"type":"syncNative","info":{}},{"type":"transfer","info":{"source":$2,"destination":$3,"authority":$4,"amount":"1"}}]`),
		"0 transfer 4>5 1; 2 transfer 4>5 1"},
}

func describe(b *block) string {
	var lines []string
	for _, e := range b.Transfers {
		lines = append(lines, fmt.Sprintf("%d %s %d>%d %s", e.Index, e.Kind, e.From[31], e.To[31], &e.Amount))
	}
	for _, e := range b.Approvals {
		lines = append(lines, fmt.Sprintf("%d %s %d>%d on %d %s", e.Index, e.Via, e.Owner[31], e.Spender[31], e.Account[31], &e.Amount))
	}
	for _, e := range b.Acts {
		lines = append(lines, fmt.Sprintf("%d %s %d on %d", e.Index, e.Action, e.Subject[31], e.Account[31]))
	}
	for _, e := range b.takings {
		lines = append(lines, fmt.Sprintf("%d taken %d %s", e.Index, e.Subject[31], &e.Amount))
	}
	return strings.Join(lines, "; ")
}

func TestSyntheticInstructionsInBothEncodings(t *testing.T) {
	for _, c := range syntheticCases {
		for _, instructions := range []string{c.json, c.jsonParsed} {
			if got := describe(mustDecode(t, synthetic(instructions))); got != c.want {
				t.Errorf("%s: got %q, want %q from %s", c.name, got, c.want, instructions)
			}
		}
	}
}

func TestSyntheticDamageIsAnErrorAndNotAnEmptyBlock(t *testing.T) {
	good := synthetic(raw("\x03"+u64(3), 2, 3, 4))
	damage := func(old, replacement string) []byte { return bytes.Replace(good, []byte(old), []byte(replacement), 1) }
	for name, data := range map[string][]byte{
		"no meta":          damage(`"meta":`, `"meta":null,"x":`),
		"no transactions":  damage(`"transactions"`, `"signatures"`),
		"no parent":        damage(`"parentSlot"`, `"x"`),
		"no time":          damage(`1700000000`, `null`),
		"binary encoding":  damage(`"transaction":`, `"transaction":["AQ==","base64"],"x":`),
		"an unknown index": synthetic(raw("\x03"+u64(3), 2, 30, 4)),
		"a short amount":   synthetic(raw("\x03\x01", 2, 3, 4)),
		"a short batch":    synthetic(raw("\xff\x03\x09\x03", 2, 3, 4)),
		"a bad owner":      damage(`"owner":"`, `"owner":"0`),
		"cut off":          good[:len(good)/2],
	} {
		if _, err := decode(data); err == nil {
			t.Errorf("%s: no error", name)
		}
	}
}

func FuzzBlock(f *testing.F) {
	for _, c := range syntheticCases {
		f.Add(synthetic(c.json))
		f.Add(synthetic(c.jsonParsed))
	}
	f.Fuzz(checkDecoded)
}

// FuzzInstruction gets past the base58, which hides an instruction's bytes from FuzzBlock.
func FuzzInstruction(f *testing.F) {
	f.Add("\xff\x03\x09\x03"+u64(1), []byte{2, 3, 4})
	for _, l := range layouts {
		f.Add(l.tag+thirdKey, []byte{2, 1, 3, 4})
	}
	f.Fuzz(func(t *testing.T, data string, indexes []byte) {
		accounts := make([]int, len(indexes))
		for i, index := range indexes {
			accounts[i] = int(index % 8)
		}
		checkDecoded(t, synthetic(raw(data, accounts...)))
	})
}

func checkDecoded(t *testing.T, data []byte) {
	b, err := decode(data)
	if err != nil {
		return
	}
	for at := range b.Places {
		if at.Block != b.Number || at.Time == 0 {
			t.Errorf("an event is at %+v", at)
		}
	}
	if slices.ContainsFunc(b.Transfers, func(e chain.Transfer) bool { return network.TokenAt(e.Token) == nil || !e.Amount.IsUint64() }) {
		t.Errorf("impossible transfers: %v", b.Transfers)
	}
}
