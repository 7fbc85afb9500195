package main

import (
	"fmt"
	"strings"
)

type report struct {
	peer    *backfill
	results []result
}

func row(cells ...any) {
	for _, cell := range cells {
		if figure, ok := cell.(float64); ok && figure < 100 {
			cell = fmt.Sprintf("%.2f", figure)
		} else if ok {
			cell = fmt.Sprintf("%.0f", figure)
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

func (r *report) print() {
	heading("Backfill", "Transfers", "A second", "A CPU second", "CPU s owed", "Bytes each", "Peak MiB", "RPC calls")
	line := func(who string, b backfill) {
		row(who, b.transfers, b.perSecond(), b.perCPUSecond(), b.owed, b.bytesEach(), b.peakMiB, b.calls)
	}
	for _, result := range r.results {
		line("scanner", result.backfill)
	}
	if ours, peer := r.results[0], r.peer; peer != nil {
		line("Shovel", *peer)
		row("scanner / Shovel", "", ours.perSecond()/peer.perSecond(), ours.perCPUSecond()/peer.perCPUSecond(), "",
			ours.bytesEach()/peer.bytesEach(), "", float64(ours.calls)/float64(peer.calls))
	}
	if r.results[0].timings != nil {
		r.printReads()
	}
}

// across makes a row of a title and one cell for each size.
func (r *report) across(title string, cell func(result) any) []any {
	cells := []any{title}
	for _, result := range r.results {
		cells = append(cells, cell(result))
	}
	return cells
}

func (r *report) printReads() {
	size := func(result result) any { return fmt.Sprint(result.transfers, " transfers") }
	heading(r.across("REST read: p50 / p99 / max in ms", size)...)
	for i, read := range reads {
		row(r.across(read.name, func(result result) any {
			t := result.timings[i]
			cell := fmt.Sprintf("%.2f / %.1f / %.0f", t.millis(0.5), t.millis(0.99), t.millis(1))
			if t.unknown > 0 {
				cell += fmt.Sprintf(", %d of %d incomplete", t.unknown, len(t.took))
			}
			return cell
		})...)
	}
	row(r.across("first snapshot of the rankings", func(result result) any { return result.snapshot.Milliseconds() })...)
	heading(r.across("CPU µs a call: REST / A2A / MCP", size)...)
	for i, c := range protocolCalls {
		row(r.across(c.skill, func(result result) any {
			micros := result.protocols[i]
			return fmt.Sprintf("%.0f / %.0f / %.0f", micros[0], micros[1], micros[2])
		})...)
	}
}

func printRules(results []watched) {
	heading("Rules", "Alerts", "Seconds until synced", "Until the last alert", "CPU seconds", "Synced / none", "Last alert / none")
	for _, w := range results {
		row(w.name, w.alerts, w.synced, w.wall, w.cpu, w.synced/results[0].wall, w.wall/results[0].wall)
	}
}
