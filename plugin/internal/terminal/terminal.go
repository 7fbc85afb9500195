// Package terminal prints text that others wrote without letting it steer a terminal.
package terminal

import (
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
)

// Safe spells out what is not visible text: escapes, line ends, tabs and marks that reverse the direction of writing.
func Safe(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
	}
	return out.String()
}

// Table lays rows out as kubectl does, with every cell made Safe.
func Table(rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 3, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Safe(cell)
		}
		_, _ = io.WriteString(table, strings.Join(cells, "\t")+"\n") // a Builder cannot fail
	}
	_ = table.Flush()

	var trimmed strings.Builder
	for line := range strings.Lines(out.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}
