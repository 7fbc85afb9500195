// Package screening puts a user's addresses to an instance in batches, and reports on every one of them.
package screening

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/scanner-operator/scanner-operator/runtime/lists"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

// Row is one row of input and, once screened, either its answer or its error.
type Row struct {
	// Line is the line of the file, or the place among the arguments.
	Line    int    `json:"line"`
	Address string `json:"address"`
	// Chain is the network asked for. Empty leaves it to the address's form.
	Chain string `json:"chain,omitempty"`
	// Answer is kept as it came, so a newer instance's fields are not lost.
	Answer json.RawMessage `json:"risk,omitempty"`
	Error  *ops.ItemError  `json:"error,omitempty"`

	risk verdict
}

// verdict is what the reports show of an answer.
type verdict struct {
	ops.Subject
	ops.Rating
	ops.Completeness
	Party    ops.Party   `json:"party"`
	PerChain []ops.Chain `json:"per_chain"`
}

// Outcome sorts rows by what their reader has to do.
type Outcome int

// The outcomes. The zero value is not the clean one.
const (
	Unsettled Outcome = iota
	Clean
	Flagged
)

// Outcome takes an error, the tier unknown and a tier of a later release alike for unsettled.
func (r *Row) Outcome() Outcome {
	switch r.risk.Tier {
	case screen.NoRisk, screen.Low:
		return Clean
	case screen.Medium, screen.High, screen.Severe:
		return Flagged
	default:
		return Unsettled
	}
}

// FromArguments makes a row of each address.
func FromArguments(addresses []string) []*Row {
	rows := make([]*Row, len(addresses))
	for i, address := range addresses {
		rows[i] = &Row{Line: i + 1, Address: address}
	}
	return rows
}

// Read takes one address a line, or a CSV file with a column of them. A row without a sound address gets its error here.
func Read(r io.Reader) ([]*Row, error) {
	data, err := io.ReadAll(transform.NewReader(r, unicode.BOMOverride(unicode.UTF8.NewDecoder())))
	if err != nil {
		return nil, err
	}
	if bytes.IndexByte(data, 0) >= 0 {
		return nil, errors.New("this is not text; save it as CSV in UTF-8")
	}
	entries, err := lists.ReadEntries(string(data))
	if err != nil {
		return nil, err
	}
	if len(entries) == 0 {
		return nil, errors.New("it holds no address")
	}
	rows := make([]*Row, len(entries))
	for i, entry := range entries {
		rows[i] = &Row{Line: entry.Line, Address: entry.Text, Chain: entry.Cell("chain", "chainid", "network", "blockchain")}
		if entry.Fault == nil && entry.Family == "" {
			entry.Fault = errors.New("this is no EVM, Tron or Solana address")
		}
		if entry.Fault != nil {
			rows[i].Error = &ops.ItemError{Code: ops.InvalidAddress, Message: fmt.Sprintf("line %d: %v", entry.Line, entry.Fault)}
		}
	}
	return rows, nil
}
