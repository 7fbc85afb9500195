package labels

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// All labels in these tests are synthetic.
const (
	// evmA would be a number to a YAML decoder.
	evmA    = "0x00000000000000000000000000000000000012e4"
	evmB    = "0x1111111111111111111111111111111111111a11"
	bitcoin = "1BitcoinEaterAddressDontSendf59kuE"

	sampleCSV = "address,name,category,source\n" + evmA + ",Synthetic pool,mixer,Desk\n" + evmB + ",\"Café, hot wallet\",exchange,Desk\n"

	samplePack = "title: Desk\ncategory: exchange\nlabel: Café, hot wallet\nlastmod: 2024-01-02\ntags:\n" +
		"- address: " + evmA + "\n  label: Synthetic pool\n  category: mixer\n- address: '" + evmB + "'\n"
)

func label(text, name, category, source string, class Class) Label {
	family, address, err := chain.ParseAddress(text)
	if err != nil {
		panic(err)
	}
	return Label{Address: address, Family: family, Name: name, Category: category, Source: source, Class: class}
}

func mustParse(t *testing.T, text string) ([]Label, string) {
	t.Helper()
	part, err := parse(strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return part.Entries, strings.Join(part.Warnings, "; ")
}

func TestEverySpellingGivesTheSameLabels(t *testing.T) {
	want := []Label{label(evmA, "Synthetic pool", "mixer", "Desk", Root), label(evmB, "Café, hot wallet", "exchange", "Desk", Service)}
	forms := map[string]string{
		"csv": sampleCSV,
		"spreadsheet": "sep=;\nOur labels;;;\n;;;\nLabel;Wallet Address;Category;Pack\nSynthetic\u00a0pool;" + evmA + "; MIXER ;Desk\n;;;\n" +
			"Café, hot wallet;" + evmB + ";Exchange;Desk;\n",
		"joined files": "address,name,category,source\n" + evmA + ",Synthetic pool,mixer,Desk\n" +
			"address,source,type,name\n" + evmB + ",Desk,exchange,\"Café, hot wallet\"\n",
		"another coin": sampleCSV + bitcoin + ",Burn,scam,Else\n",
		"pack":         samplePack,
		"pack with tags that are not ours": samplePack + "- {tx_hash: abc}\n- {address: " + bitcoin + "}\n" +
			"- {address: account.name, currency: EOS}\n---\n",
		"two packs, aliases": "title: &t Desk\nabuse: scam\nx: &x {abuse: null, concepts: [user, mixer]}\ntags:\n" +
			"- {<<: *x, address: " + evmA + ", label: Synthetic pool}\n---\n" +
			"tags: [{address: " + evmB + ", actor: 'Café, hot wallet', category: exchange}]\ntitle: Desk\n",
	}
	for name, text := range forms {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		if err != nil {
			t.Fatal(err)
		}
		for saved, text := range map[string]string{
			"plain": text, "windows": "\uFEFF" + strings.ReplaceAll(text, "\n", "\r\n"), "cr": strings.ReplaceAll(text, "\n", "\r"), "utf16": utf16,
		} {
			t.Run(name+"/"+saved, func(t *testing.T) {
				if got, warnings := mustParse(t, text); !slices.Equal(got, want) || warnings != "" {
					t.Errorf("got %+v with warnings %q", got, warnings)
				}
			})
		}
	}
}

func TestClasses(t *testing.T) {
	for _, c := range []struct {
		name, abuse, category, want string
		class                       Class
	}{
		{"", "", "Mixing Services", "mixing services", Root},
		{"", "", "wallet-drainer", "wallet-drainer", Root},
		{"Synthetic Exchange", "service_hack", "exchange", "service_hack", Root},
		{"Synthetic Exchange Exploiter 2", "", "exchange", "exchange", Other},
		{"Shackleton Exchange", "", "exchange", "exchange", Service},
		{"", "service_hack", "victim", "victim", Other},
		{"Synthetic hack", "service_hack", "exchange; victim", "exchange", Service},
		{"", "account_hack", "", "account_hack", Adverse},
		{"", "sanction", "user", "sanction", Adverse},
		{"", "ponzi_scheme", "gambling", "ponzi_scheme", Adverse},
		{"", "", "defi_bridge", "defi_bridge", Service},
		{"", "", "defi_token", "defi_token", Other},
		{"Hacker", "", "", "", Other},
	} {
		if category, class, known := classify(c.name, []string{c.abuse, c.category}); category != c.want || class != c.class || !known {
			t.Errorf("%+v: got %q, %v, known %v", c, category, class, known)
		}
	}
	if got, _ := mustParse(t, samplePack+"tag_type: mention\n"); got[0].Class != Other {
		t.Errorf("a mention is %v", got[0].Class)
	}
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		strings.Replace(sampleCSV, "mixer", "mixxer", 1):                         "line 2: a category is not known",
		samplePack + "- address: 0x12e4\n- {address: nonsense, currency: ETH}\n": "line 10: a tag was left out: this looks like a damaged address",
	} {
		if got, warnings := mustParse(t, text); len(got) != 2 || !strings.Contains(warnings, want) {
			t.Errorf("want 2 labels and %q, got %d and %q", want, len(got), warnings)
		}
	}
}

func aliasBomb() string {
	text := []byte("a0: &a0 {x: y}\n")
	for i := range 12 {
		text = fmt.Appendf(text, "a%d: &a%[1]d {<<: [%s]}\n", i+1, strings.Repeat(fmt.Sprintf("*a%d, ", i), 9))
	}
	return string(text) + "tags: [*a12]\n"
}

func TestRefusals(t *testing.T) {
	const header = "address,name,category\n"
	for _, c := range []struct{ text, want string }{
		{"", "empty"},
		{header, "holds no address"},
		{"tags: []\n", "holds no address"},
		{`{"error": "bad key ` + key + `"}`, "JSON without tags"},
		{"<html>" + key, "HTML"},
		{"PK\x03\x04", "save it as CSV"},
		{header + evmA + ",Caf\xe9,exchange\n", "line 2: this is not UTF-8"},
		{evmA + ",Pool,mixer\n", `line 1: no column above is headed "category"`},
		{"address,name,kategorie\n" + evmA + ",Pool,mixer\n", `headed "category"`},
		{"address,category,category\n" + evmA + ",,mixer\n", "several columns"},
		{header + evmA + ",Pool, Inc,mixer\n", "line 2: the row has more cells"},
		{header + "1.23E+45,Pool,mixer\n", "line 2: a spreadsheet"},
		{samplePack + "- label: x\n", "line 10: the tag has no address"},
		{samplePack + "  address: " + evmA + "\n", "each given once"},
		{samplePack + "- " + key + "\n", "line 10: expected the fields"},
		{samplePack + "  abuse: {a: hack}\n", "abuse must be a word"},
		{samplePack + "  label: '" + key, "malformed"},
		{samplePack + "  label: *" + key, "malformed"},
		{"tags: " + key, "needs a list"},
		{"header: !include header.yaml\n" + samplePack, "line 1: !include"},
		{aliasBomb(), "aliases expand too far"},
		{"tags: &loop [*loop]\n", "aliases expand too far"},
		{"tags: [{" + strings.Repeat("a: b, ", maxFields+1) + "}]", "more than 64 fields"},
		{samplePack + strings.Repeat("\n", maxTagPack), "16 MiB"},
		{strings.Repeat(" ", maxSize+1), "64 MiB"},
	} {
		if _, err := parse(strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), key) {
			t.Errorf("%.80q: want an error with %q and no key, got %v", c.text, c.want, err)
		}
	}
}

func TestSourcesThatNameNoListAreDropped(t *testing.T) {
	many := []byte("address,category,source\n")
	for i := range maxSources + 1 {
		many = fmt.Appendf(many, "%s,scam,ticket %d\n", evmA, i)
	}
	for _, text := range []string{
		string(many),
		strings.ReplaceAll(sampleCSV, "Desk", "https://lists.example/"+key),
		strings.ReplaceAll(samplePack, "Desk", "lists.example/"+key),
	} {
		got, _ := mustParse(t, text)
		if sources := NewSet(got).Sources(); len(sources) > 0 {
			t.Errorf("sources %q", sources)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{sampleCSV, samplePack, aliasBomb(), `{"tags": [{"address": "` + evmA + `", "concepts": ["hack"]}]}`} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		part, err := parse(strings.NewReader(text))
		if err != nil {
			return
		}
		var restored []Label
		if data, err := json.Marshal(part.Entries); err != nil || json.Unmarshal(data, &restored) != nil || !slices.Equal(restored, part.Entries) {
			t.Fatalf("a restart would change %+v", part.Entries)
		}
		set := NewSet(part.Entries)
		for _, l := range part.Entries {
			if got, ok := set.Lookup(l.Family, l.Address); !ok || got.Class < l.Class && !l.Address.IsZero() {
				t.Errorf("%+v is found as %+v", l, got)
			}
			if l.Name != "" && len(set.Search(l.Name, 1)) != 1 || strings.Contains(l.Source, "://") {
				t.Errorf("%+v cannot be searched, or shows a URL", l)
			}
		}
	})
}
