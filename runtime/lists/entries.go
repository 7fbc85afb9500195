package lists

import (
	"errors"
	"slices"
	"strings"
)

var (
	errNoAddressInRow = errors.New(`this row has no address; give it one, or start the line with #. A header must call the addresses' column "address"`)
	errBeyondHeader   = errors.New("there is a further address beyond the header's last column; give each address a row")
)

// Entry is a row of a table, sound or not.
type Entry struct {
	Row
	// Text is the address as written or, where there is none, the whole row.
	Text string
	// Fault is why the row gives no address.
	Fault error
}

// ReadEntries reads the tables that ReadTable does, for a caller that must account for every row. It goes on past
// a faulty one, and leaves out only comments, empty rows, headers that name the addresses' column, and titles above those.
func ReadEntries(text string) ([]Entry, error) {
	var entries []Entry
	// settled counts the entries that no later header can show to be titles.
	t, settled := table{column: -1}, 0
	err := eachRecord(text, func(line int, cells []string) error {
		row, ok, fault := t.read(cells)
		entry := Entry{Row: row, Text: t.text(cells), Fault: fault}
		entry.Line = line
		switch {
		case ok && t.named && slices.ContainsFunc(addressColumns(cells), func(i int) bool { return i >= len(t.header) }):
			entry.Fault = errBeyondHeader
		case ok || fault != nil:
		case entry.Text == "":
			return nil
		case t.isHeader(cells):
			entries = entries[:settled]
			return nil
		default:
			entry.Fault = errNoAddressInRow
		}
		if entries = append(entries, entry); t.column >= 0 || fault != nil {
			settled = len(entries)
		}
		return nil
	})
	return entries, err
}

func (t *table) isHeader(cells []string) bool {
	if t.column >= 0 {
		return namesAddress(t.text(cells)) && len(addressColumns(cells)) == 0
	}
	return slices.ContainsFunc(cells, namesAddress)
}

func (t *table) text(cells []string) string {
	if t.column >= 0 && t.column < len(cells) {
		if value := tidy(withoutRemark(cells[t.column])); value != "" {
			return value
		}
	}
	return tidy(strings.Join(cells, " "))
}
