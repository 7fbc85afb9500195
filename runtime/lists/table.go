package lists

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const (
	// sampleSize is how much of a table is tried with each separator.
	sampleSize = 64 << 10
	// maxLine keeps the cells of one line from taking many times the file's size in memory.
	maxLine = 1 << 20
)

var (
	lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	comment  = regexp.MustCompile(`^[\s"]*(#|//)`)
	// hashCell is no comment: "#" also heads a column of row numbers, and begins a spreadsheet's error values.
	hashCell      = regexp.MustCompile(`^[\s"]*(#"?[,;|]|#\t.*\t|` + errorValue + `)`)
	addressHeader = regexp.MustCompile(`^(digitalcurrency|crypto|blockchain|sanctioned|eth|ethereum|evm|tron|trc20|solana)?(wallet|(wallet)?addr(ess(es)?)?)$`)
)

// LineError is a fault in one line of a source.
type LineError struct {
	Line int
	// Value is left out of the message, since a server's error page may repeat the key of its URL.
	Value string
	Err   error
}

func (e *LineError) Error() string { return fmt.Sprintf("line %d: %v", e.Line, e.Err) }
func (e *LineError) Unwrap() error { return e.Err }

// Row is a row of a table that holds an address.
type Row struct {
	Line int
	// Family is empty for another coin's address.
	Family  chain.Family
	Address chain.Address

	header, cells []string
}

// Cell returns the value under the first of the headings that the table has. Headings are given in
// lower case, with letters and digits only.
func (r Row) Cell(headings ...string) string {
	for _, heading := range headings {
		if i := slices.Index(r.header, heading); i >= 0 && i < len(r.cells) {
			return strings.TrimSpace(r.cells[i])
		}
	}
	return ""
}

// Columns counts the columns under any of the headings.
func (r Row) Columns(headings ...string) (n int) {
	for _, name := range r.header {
		if slices.Contains(headings, name) {
			n++
		}
	}
	return n
}

// Overflows reports a value beyond the header's last column, as a separator outside quotes leaves.
func (r Row) Overflows() bool {
	return len(r.cells) > len(r.header) && tidy(strings.Join(r.cells[len(r.header):], "")) != ""
}

// ReadTable visits the rows of a text with one address a line, or of a CSV file with a column of them.
// Titles and a header may precede the first address. After it, every row must make sense.
func ReadTable(text string, visit func(Row) error) error {
	t := table{column: -1}
	return eachRecord(text, func(line int, cells []string) error {
		row, ok, err := t.read(cells)
		if !ok {
			return err
		}
		row.Line = line
		return visit(row)
	})
}

// eachRecord splits a text into cells, and gives a fault its line.
func eachRecord(text string, visit func(line int, cells []string) error) error {
	text, err := withoutComments(text)
	if err != nil {
		return err
	}
	reader := newCSV(text, separator(text))
	for {
		cells, err := reader.Read()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			return &LineError{Line: parse.StartLine, Err: parse.Err}
		} else if err != nil {
			return err
		}
		line, _ := reader.FieldPos(0)
		if err := visit(line, cells); err != nil {
			return &LineError{Line: line, Value: strings.Join(cells, string(reader.Comma)), Err: err}
		}
	}
}

// withoutComments blanks comment lines rather than removing them, to keep the line numbers.
func withoutComments(text string) (string, error) {
	var out strings.Builder
	out.Grow(len(text))
	number := 0
	for line := range strings.Lines(lineEnds.Replace(text)) {
		if number++; len(line) > maxLine {
			return "", &LineError{Line: number, Err: fmt.Errorf("it is longer than %d MiB", maxLine>>20)}
		}
		if comment.MatchString(line) && !hashCell.MatchString(line) {
			line = "\n"
		}
		out.WriteString(line)
	}
	return out.String(), nil
}

func newCSV(text string, comma rune) *csv.Reader {
	reader := csv.NewReader(strings.NewReader(text))
	reader.Comma, reader.FieldsPerRecord = comma, -1
	reader.TrimLeadingSpace = comma != '\t' // it would swallow empty cells
	return reader
}

// separator picks the one that sets the most addresses and address headings apart.
func separator(text string) rune {
	best, most := ',', 0
	for _, comma := range ",;\t|" {
		reader, found := newCSV(text[:min(len(text), sampleSize)], comma), 0
		for cells, err := reader.Read(); !errors.Is(err, io.EOF); cells, err = reader.Read() {
			for _, cell := range cells {
				if _, _, fault := Classify(withoutRemark(cell)); fault == nil || namesAddress(cell) {
					found++
				}
			}
		}
		if found > most {
			best, most = comma, found
		}
	}
	return best
}

type table struct {
	header []string
	// column holds the addresses. It is -1 until the first one is met.
	column int
	// named is set if the header says which column that is.
	named bool
}

func (t *table) read(cells []string) (row Row, ok bool, err error) {
	if slices.ContainsFunc(cells, swallowsRows) {
		return row, false, errors.New("a quoted cell runs on over further addresses; close its quote, and give each address a row")
	}
	if t.column < 0 {
		if err := t.findColumn(cells); err != nil || t.column < 0 {
			return row, false, err
		}
	}
	var value string
	if t.column < len(cells) {
		value = tidy(withoutRemark(cells[t.column]))
	}
	if value == "" || !t.named {
		if slices.ContainsFunc(addressColumns(cells), func(i int) bool { return i != t.column && !isOtherCoin(cells[i]) }) {
			return row, false, fmt.Errorf(`there is an address outside column %d; keep addresses in one column, headed "address"`, t.column+1)
		}
	}
	if namesAddress(value) { // files that were joined each bring their header
		t.setHeader(cells)
		return row, false, nil
	}
	if value == "" {
		return row, false, nil
	}
	row = Row{header: t.header, cells: cells}
	row.Family, row.Address, err = Classify(value)
	return row, err == nil, err
}

func (t *table) setHeader(cells []string) {
	t.header = make([]string, len(cells))
	for i, cell := range cells {
		t.header[i] = heading(cell)
	}
}

// findColumn takes a row without an address for a title or the header, and settles the column on the first with one.
func (t *table) findColumn(cells []string) error {
	found := addressColumns(cells)
	if len(found) == 0 {
		if slices.ContainsFunc(t.header, namesAddress) && !slices.ContainsFunc(cells, namesAddress) {
			return nil // a line of units or notes under the header
		}
		if tidy(strings.Join(cells, "")) != "" {
			t.setHeader(cells)
		}
		return nil
	}
	var named []int
	for i, name := range t.header {
		if namesAddress(name) {
			named = append(named, i)
		}
	}
	if len(named) > 1 { // a postal address may stand beside the wallet's
		named = slices.DeleteFunc(named, func(i int) bool { return !slices.Contains(found, i) })
	}
	if t.named = len(named) > 0; t.named {
		found = named
	}
	if len(found) > 1 {
		for _, i := range found {
			if _, _, err := Classify(cells[i]); err != nil {
				return err
			}
		}
		return errors.New(`several columns hold addresses; give each address a row, and head only their column "address"`)
	}
	t.column = found[0]
	return nil
}

// addressColumns lists the cells that hold an address, sound or damaged.
func addressColumns(cells []string) (columns []int) {
	for i, cell := range cells {
		if _, _, err := Classify(withoutRemark(cell)); !errors.Is(err, ErrNoAddress) {
			columns = append(columns, i)
		}
	}
	return columns
}

func isOtherCoin(cell string) bool {
	family, _, err := Classify(cell)
	return family == "" && err == nil
}

// swallowsRows tells rows swallowed by a stray quote from a note of several lines.
func swallowsRows(cell string) bool {
	_, rest, _ := strings.Cut(cell, "\n")
	return slices.ContainsFunc(strings.FieldsFunc(rest, func(r rune) bool { return strings.ContainsRune("\n,;\t|", r) }), func(field string) bool {
		family, _, _ := Classify(field)
		return family != ""
	})
}

// withoutRemark drops a comment that follows an address on its line.
func withoutRemark(cell string) string {
	if i := strings.IndexByte(cell, '#'); i > 0 && unicode.IsSpace(rune(cell[i-1])) && tidy(cell[:i]) != "" {
		return cell[:i]
	}
	return cell
}

func namesAddress(cell string) bool { return addressHeader.MatchString(heading(cell)) }

func heading(cell string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, cell)
}
