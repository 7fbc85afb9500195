package main

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

// figure has three significant digits, or all of a whole number's.
func figure(f float64) string {
	if f < 100 {
		return strconv.FormatFloat(f, 'g', 3, 64)
	}
	text := fmt.Sprintf("%.0f", f)
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	return text
}

// size words a number of transfers.
func size(transfers int) string {
	if transfers < 1e6 {
		return figure(float64(transfers))
	}
	return figure(float64(transfers)/1e6) + " million"
}

func row(cells ...any) {
	for _, cell := range cells {
		if f, ok := cell.(float64); ok {
			cell = figure(f)
		}
		fmt.Print("| ", cell, " ")
	}
	fmt.Println("|")
}

func heading(cells ...any) {
	fmt.Println()
	row(cells...)
	fmt.Println(strings.Repeat("|---", len(cells)) + "|")
}

func printTargets(rows []target.Row) {
	if len(rows) == 0 {
		return
	}
	fmt.Println("\n## Targets")
	heading("What", "Beside", "Ours", "Theirs", "Ratio", "Target", "Result")
	for _, r := range rows {
		var bounds []string
		if r.AtLeast > 0 {
			bounds = append(bounds, "at least "+figure(r.AtLeast))
		}
		if r.AtMost > 0 {
			bounds = append(bounds, "at most "+figure(r.AtMost))
		}
		if bounds == nil {
			row(r.What, r.Beside, r.Ours, r.Theirs, r.Ratio(), "none", "")
		} else {
			row(r.What, r.Beside, r.Ours, r.Theirs, r.Ratio(), strings.Join(bounds, ", "), result(r))
		}
	}
}

func result(r target.Row) string {
	if r.Met() {
		return "met"
	}
	return "**missed**"
}
