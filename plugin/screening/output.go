package screening

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/scanner-operator/scanner-operator/plugin/internal/terminal"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Formats are the ways to write rows, by name.
var Formats = map[string]func(io.Writer, []*Row) error{"table": writeTable, "csv": writeCSV, "json": writeJSON}

// formula finds where a spreadsheet would begin one: at a cell's start, or after a semicolon, at which many locales split.
var formula = regexp.MustCompile(`(^|;)([\s\p{Z}"]*[=+\-@＝＋－＠])`)

func writeTable(w io.Writer, rows []*Row) error {
	table := [][]string{{"LINE", "ADDRESS", "TIER", "NETWORKS", "REASONS", "PARTY", "PROBLEM"}}
	for _, r := range rows {
		table = append(table, []string{
			strconv.Itoa(r.Line), r.Address, r.tier(), r.networks(), join(r.risk.Reasons),
			cmp.Or(r.risk.Party.Name, r.label()), cmp.Or(r.message(), join(r.risk.IncompleteReasons)),
		})
	}
	_, err := io.WriteString(w, terminal.Table(table))
	return err
}

func writeCSV(w io.Writer, rows []*Row) error {
	records := [][]string{{"line", "address", "tier", "networks", "reasons", "exposure", "sanctioned_party", "label", "incomplete_reasons", "error"}}
	for _, r := range rows {
		record := []string{
			strconv.Itoa(r.Line), r.Address, r.tier(), r.networks(), join(r.risk.Reasons), string(r.risk.Exposure),
			r.risk.Party.Name, r.label(), join(r.risk.IncompleteReasons), r.message(),
		}
		for i, cell := range record {
			record[i] = formula.ReplaceAllString(terminal.Safe(cell), "$1'$2")
		}
		records = append(records, record)
	}
	return csv.NewWriter(w).WriteAll(records)
}

func writeJSON(w io.Writer, rows []*Row) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "    ")
	return encoder.Encode(map[string]any{"items": rows})
}

func (r *Row) tier() string {
	if r.Error != nil {
		return "error"
	}
	return string(r.risk.Tier)
}

func (r *Row) message() string {
	if r.Error == nil {
		return ""
	}
	return r.Error.Message
}

func (r *Row) label() string {
	if r.risk.Party.Label == nil {
		return ""
	}
	return *r.risk.Party.Label
}

// networks names those that the verdict covers.
func (r *Row) networks() string {
	if r.Error != nil {
		return ""
	}
	var slugs []string
	for _, c := range r.risk.PerChain {
		slugs = append(slugs, c.ChainSlug)
	}
	id := strconv.FormatInt(r.risk.ChainID, 10)
	if known := chain.Known(id); known != nil {
		id = known.Slug
	}
	return cmp.Or(join(slugs), id)
}

func join[T ~string](words []T) string {
	var out strings.Builder
	for _, word := range words {
		out.WriteString(" " + string(word))
	}
	return strings.TrimSpace(out.String())
}
