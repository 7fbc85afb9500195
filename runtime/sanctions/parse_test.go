package sanctions

import (
	"archive/zip"
	"bytes"
	"io"
	"reflect"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Synthetic lists are made of token contracts' addresses and Bitcoin's first.
const (
	evm     = "0xdAC17F958D2ee523a2206206994597C13D831ec7"
	evm2    = "0xa0b86991c6218b36c1d19d4a2e9eb0ce3606eb48"
	tron    = "TR7NHqjeKQxGTCi8q8ZY4pL8otSzgjLj6t"
	solana  = "EPjFWdd5AufqSSqeM2qN1xzybapC8G4wEGGkZwyTDt1v"
	bitcoin = "1A1zP1eP5QGefi2DMPTfTL5SLmv7DivfNa"
)

// fill puts the addresses above in place of $E, $F, $T, $S and $B.
var fill = strings.NewReplacer("$E", evm, "$F", evm2, "$T", tron, "$S", solana, "$B", bitcoin).Replace

var syntheticXML = fill(`<?xml version="1.0" encoding="utf-16"?>
<Sanctions><DateOfIssue><Year>2025</Year><Month>3</Month><Day>4</Day></DateOfIssue>
<ReferenceValueSets>
<FeatureTypeValues><FeatureType ID="7">Digital Currency Address - XBT</FeatureType><FeatureType ID="8">Website</FeatureType></FeatureTypeValues>
<SanctionsTypeValues><SanctionsType ID="1">Program</SanctionsType></SanctionsTypeValues>
</ReferenceValueSets>
<DistinctParties><DistinctParty><Profile ID="5"><Identity>
<Alias Primary="false"><DocumentedName DocNameStatusID="1"><DocumentedNamePart><NamePartValue>ALIAS</NamePartValue></DocumentedNamePart></DocumentedName></Alias>
<Alias Primary="true"><DocumentedName DocNameStatusID="1"><DocumentedNamePart><NamePartValue>A &amp; B</NamePartValue></DocumentedNamePart></DocumentedName></Alias>
</Identity>
<Feature FeatureTypeID="8"><FeatureVersion><VersionDetail>$F</VersionDetail></FeatureVersion></Feature>
<Feature FeatureTypeID="7"><FeatureVersion><VersionDetail> $E </VersionDetail></FeatureVersion></Feature>
<Feature FeatureTypeID="7"><FeatureVersion><VersionDetail>$T</VersionDetail></FeatureVersion></Feature>
<Feature FeatureTypeID="7"><FeatureVersion><VersionDetail>$S</VersionDetail></FeatureVersion></Feature>
<Feature FeatureTypeID="7"><FeatureVersion><VersionDetail>$B</VersionDetail></FeatureVersion></Feature>
</Profile></DistinctParty></DistinctParties>
<SanctionsEntries><SanctionsEntry ProfileID="5">
<SanctionsMeasure SanctionsTypeID="2"><Comment>a remark</Comment></SanctionsMeasure>
<SanctionsMeasure SanctionsTypeID="1"><Comment>CYBER2</Comment></SanctionsMeasure>
</SanctionsEntry></SanctionsEntries></Sanctions>`)

func address(t testing.TB, text string) chain.Address {
	t.Helper()
	_, a, err := chain.ParseAddress(text)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func mustParse(t *testing.T, r io.Reader) *List {
	t.Helper()
	part, err := parse(r)
	if err != nil || len(part.Warnings) > 0 {
		t.Fatalf("error %v, warnings %q", err, part.Warnings)
	}
	return build(merge(part.Entries), part.IssuedAt)
}

func counts(l *List) [3]int {
	return [3]int{l.Count(chain.EVM), l.Count(chain.Tron), l.Count(chain.Solana)}
}

func asUTF16(text string) string {
	var out []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		out = append(out, byte(unit), byte(unit>>8))
	}
	return string(out)
}

// zipped takes names and contents in turn.
func zipped(files ...string) string {
	var buf bytes.Buffer
	w := zip.NewWriter(&buf)
	for i := 0; i < len(files); i += 2 {
		member, _ := w.Create(files[i])
		_, _ = io.WriteString(member, files[i+1])
	}
	_ = w.Close()
	return buf.String()
}

// sound are files that each list evm, tron and solana.
var sound = map[string]string{
	"text":                fill("$E\n$B\n$T\n$S\n$E\n"),
	"no last newline":     fill("$E\n$T\n$S"),
	"BOM and CRLF":        fill("\ufeff$E\r\n$T\r\n\r\n$S\r\n"),
	"CR":                  fill("$E\r$T\r$S\r"),
	"UTF-16":              asUTF16(fill("name\taddress\r\n\t$E\r\nB\t$T\r\nC\t$S\r\n")),
	"pasted":              fill(" $E\u00a0\n'$T\n“$S”\u200b\n"),
	"comments":            fill("# a \"note\n$E # why\n// $F\n#$F\n$T\n$S\n"),
	"title":               fill("OFAC addresses, 2025\n\n$E\n$T\n$S\n"),
	"semicolons":          fill("sep=;\nOur list;;\nName;Wallet Address;Sum\n;;\nA, Ltd;$E;1,5\n\"B; Ltd\";\"$T\";2\nC;$S;3\n;;\n"),
	"row numbers":         fill("#,token,address\n1,$F,$E\n2,$F,$T\n3,$F,$S\n"),
	"postal address":      fill("Address,Wallet\n1 Main St,$E\n,$T\n,$S\n"),
	"no header":           fill("A,$E\nB,$T\nC,$S\n"),
	"unknown header":      fill("Name,Konto\nA,$E\nB,$T\nC,$S\n"),
	"joined files":        fill("address,name\n$E,A\n\ufeffaddress,name\n$T,B\n$S,C\n"),
	"note of two lines":   fill("address,note\n$E,\"one\ntwo\"\n$T,\n$S,\n,a row with no address\n"),
	"other coins":         fill("$E\n$T\n$S\nbitcoincash:q" + strings.Repeat("p2", 20) + "\n0x" + strings.Repeat("5b", 32) + "\n"),
	"Tron in hex":         fill("$E\n41a614f803b6fd780986a42c78ec9c7f77e6ded13c\n$S\n"),
	"JSON":                fill("\ufeff[\"$E\",\n\"$B\", \"$T\", \"$S\"]\n"),
	"XML":                 syntheticXML,
	"XML in UTF-16":       asUTF16(syntheticXML),
	"zipped XML":          zipped("SDN_ADVANCED.XML", syntheticXML),
	"zipped lists, macOS": zipped("l/", "", "l/a.txt", evm, "__MACOSX/l/._a.txt", "\x00\x05", "l/b.json", fill(`["$T","$S"]`)),
}

func TestEveryFormGivesTheSameList(t *testing.T) {
	for name, file := range sound {
		t.Run(name, func(t *testing.T) {
			l := mustParse(t, strings.NewReader(file))
			for family, text := range map[chain.Family]string{chain.EVM: evm, chain.Tron: tron, chain.Solana: solana} {
				if got := l.Addresses(family); len(got) != 1 || got[0] != address(t, text) {
					t.Errorf("%s: got %x, want %s", family, got, text)
				}
			}
		})
	}
}

var refused = map[string]struct{ file, want string }{
	"empty":                {"", "empty"},
	"only a header":        {"address,name\n", "holds no address"},
	"empty JSON":           {"[]", "holds no address"},
	"error text":           {"404: Not Found", "holds no address"},
	"HTML":                 {"\n<!DOCTYPE html><html><body>" + evm, "line 2: this is an HTML page"},
	"JSON error":           {`{"message":"slow down"}`, "JSON object"},
	"cut JSON":             {fill("[\"$E\",\n\"$T\""), "line 2: the JSON is malformed or cut short"},
	"JSON of objects":      {fill("[\"$E\",\n{}]"), "line 2: a JSON list is an array of strings"},
	"damage in JSON":       {fill("[\"$E\",\n\"0xabc\"]"), "line 2: this looks like a damaged"},
	"SDN.XML":              {"<sdnList/>", "use SDN_ADVANCED.XML"},
	"XML without parties":  {"<Sanctions/>", "holds no address"},
	"crossed tags":         {"<Sanctions><a></b></Sanctions>", "does not match"},
	"deep XML":             {"<Sanctions>" + strings.Repeat("<a>", 100), "nested"},
	"cut zip":              {zipped("a", evm)[:60], "cut short"},
	"empty member":         {zipped("a", evm, "b", ""), "file 2 of the archive: it is empty"},
	"workbook":             {zipped("[Content_Types].xml", "<Types/>"), "save it as CSV"},
	"UTF-16 without BOM":   {asUTF16(evm)[2:], "line 1: this is not text"},
	"truncated EVM":        {fill("$T\n") + evm[:41], "line 2: this looks like a damaged"},
	"truncated first line": {evm[:8] + "\n" + tron, "line 1: this looks like a damaged"},
	"letter O for zero":    {"O" + evm[1:] + "\n" + tron, "line 1: this looks like a damaged"},
	"truncated Tron":       {tron[:33] + "\n" + evm, "line 1: this looks like a damaged"},
	"shortened Tron":       {"TR7NHq…Lj6t\n" + evm, "line 1: this looks like a damaged"},
	"Tron without its T":   {evm + "\n" + tron[1:], "line 2: this looks like a damaged"},
	"Tron checksum":        {evm + "\n" + tron[:33] + "u", "checksum is wrong"},
	"lower-case Tron":      {evm + "\n" + strings.ToLower(tron), "line 2: this looks like a damaged"},
	"upper-case Tron":      {evm + "\n" + strings.ToUpper(tron), "line 2: this looks like a damaged"},
	"truncated Solana":     {evm + "\n" + solana[:40], "line 2: this looks like a damaged"},
	"padded word":          {tron + "\n0x" + strings.Repeat("0", 24) + evm[2:], "line 2: this looks like a damaged"},
	"scientific":           {fill("address\n1.23E+45\n$T"), "line 2: a spreadsheet"},
	"scientific, comma":    {fill("1,23E+45\n$T"), "line 1: a spreadsheet"},
	"decimal":              {fill("$T\n1248875146012964071876423320777688075155124985543"), "line 2: a spreadsheet"},
	"formula error":        {fill("$T\n#VALUE!\n"), "line 2: a spreadsheet"},
	"address in a title":   {fill("see $E\n$T"), "line 1: this looks like a damaged"},
	"stray text":           {fill("$E\r\n\r\nand so on\r\n"), "line 3: this is no address"},
	"two in a row":         {fill("$E,$T\n"), "line 1: several columns"},
	"second column":        {fill("$E\n$T,$F\n"), "line 2: there is an address outside column 1"},
	"shifted row":          {fill("address,name\n$E,A\n,$T\n"), "line 3: there is an address outside column 1"},
	"open quote":           {fill("$E,\"A\n$T,B\n"), "line 1: "},
	"two stray quotes":     {fill("$E,\"A\n$T,B\"\n"), "line 1: a quoted cell runs on"},
}

func TestFaultsAreNamed(t *testing.T) {
	for name, c := range refused {
		if _, err := parse(strings.NewReader(c.file)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestXMLCutAnywhereIsRefused(t *testing.T) {
	for n := range len(syntheticXML) {
		if _, err := parse(strings.NewReader(syntheticXML[:n])); err == nil {
			t.Fatalf("the first %d bytes passed as a list", n)
		}
	}
}

func TestNamesAndProgrammes(t *testing.T) {
	for file, want := range map[string]Entry{
		syntheticXML: {Name: "A & B", Programmes: []string{"CYBER2"}},
		fill("Program,Name,Address\n[DPRK3] [CYBER2],B,$E\nCYBER2; IRGC,A,$E\n"): {Name: "A; B", Programmes: []string{"CYBER2", "DPRK3", "IRGC"}},
	} {
		want.Address, want.Family = address(t, evm), chain.EVM
		if got, _ := mustParse(t, strings.NewReader(file)).Lookup(want.Address); !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
}

func TestOneKeyInBothShapes(t *testing.T) {
	twin := chain.EVM.Format(address(t, tron))
	if e, ok := mustParse(t, strings.NewReader(tron)).Lookup(address(t, twin)); !ok || e.Family != chain.Tron {
		t.Errorf("the EVM form of a Tron listing gave %+v, %t", e, ok)
	}
	if got := counts(mustParse(t, strings.NewReader(tron+"\n"+twin))); got != [3]int{1, 1, 0} {
		t.Errorf("counts %v, want one in each shape", got)
	}
}

type endless string

func (e endless) Read(p []byte) (int, error) {
	n := 0
	for n+len(e) <= len(p) {
		n += copy(p[n:], e)
	}
	return n + copy(p[n:], strings.Repeat(" ", len(p)-n)), nil
}

func TestLimits(t *testing.T) {
	for want, r := range map[string]io.Reader{
		"larger than 64 MiB":                     endless("\n"),
		"archive: it is larger than 64 MiB":      strings.NewReader(zipped("bomb", strings.Repeat("\n", maxInMemory+1))),
		"line 1: it is longer than 1 MiB":        strings.NewReader(strings.Repeat(",", 2<<20)),
		"one XML tag or text is larger than 4 M": io.MultiReader(strings.NewReader("<Sanctions>"), endless("x")),
	} {
		if _, err := parse(r); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestMembersShareTheUnpackedLimit(t *testing.T) {
	p := &parser{unpacked: limitedReader{left: 2*len(evm) - 1, over: io.ErrShortBuffer}}
	err := p.archive(strings.NewReader(zipped("a", evm, "b", evm)))
	if err == nil || err.Error() != "file 2 of the archive: "+io.ErrShortBuffer.Error() {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, file := range sound {
		f.Add(file)
	}
	for _, c := range refused {
		f.Add(c.file)
	}
	f.Fuzz(func(t *testing.T, file string) {
		part, err := parse(strings.NewReader(file))
		if err != nil {
			return
		}
		for _, e := range part.Entries {
			if family, a, _ := chain.ParseAddress(e.Family.Format(e.Address)); family != e.Family || a != e.Address {
				t.Errorf("%+v is no address of its family", e)
			}
		}
	})
}

// FuzzNoSilentLoss puts any line before an address, which must then be listed unless the file is refused.
func FuzzNoSilentLoss(f *testing.F) {
	for _, line := range []string{"title", "a,address", `"open`, "#", evm2, "x;y"} {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		part, err := parse(strings.NewReader("\n" + strings.ReplaceAll(line, "<", "") + "\n" + evm + "\n"))
		if _, listed := NewList(part.Entries).Lookup(address(t, evm)); err == nil && !listed {
			t.Error("the address was dropped in silence")
		}
	})
}
