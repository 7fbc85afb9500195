package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// The targets. Time and memory are set for a fleet of targetSize.
const (
	targetSize = 500
	maxRatio   = 2
	maxPeakMiB = 67
	// maxGrowth allows for the garbage collector's timing, which moves a small fleet's peak by a few MiB.
	maxGrowth = 1.25
)

func (r result) ratio() float64 { return r.Operated.Seconds / r.Plain.Seconds }

func (r result) peakMiB() float64 { return max(r.Settled.PeakMiB, r.Restored.PeakMiB) }

// kibEach is what an instance adds to the peak of an operator that has only the set.
func (r result) kibEach() float64 {
	return (r.peakMiB() - r.Idle.PeakMiB) * 1024 / float64(r.Instances)
}

type report []result

func printReport(from io.Reader) error {
	var results report
	for decoder := json.NewDecoder(from); decoder.More(); {
		var r result
		if err := decoder.Decode(&r); err != nil {
			return fmt.Errorf("read the results: %w", err)
		}
		results = append(results, r)
	}
	if len(results) == 0 {
		return errors.New("there are no results to report")
	}
	slices.SortFunc(results, func(a, b result) int { return a.Instances - b.Instances })
	results.print()
	return results.misses()
}

func (results report) row(title, format string, cell func(result) any) {
	fmt.Print("| ", title)
	for _, r := range results {
		fmt.Printf(" | "+format, cell(r))
	}
	fmt.Println(" |")
}

func (results report) heading(title string) {
	fmt.Println()
	results.row(title, "%d instances", func(r result) any { return r.Instances })
	fmt.Println(strings.Repeat("|---", len(results)+1) + "|")
}

func (results report) counts(title string, of func(result) map[string]int) {
	results.heading(title)
	names := map[string]int{}
	for _, r := range results {
		maps.Copy(names, of(r))
	}
	for _, name := range slices.Sorted(maps.Keys(names)) {
		results.row(name, "%d", func(r result) any { return of(r)[name] })
	}
}

func (results report) print() {
	results.heading("Fleet")
	results.row("Seconds until each has its children", "%.1f", func(r result) any { return r.Operated.Seconds })
	results.row("Until each also has a status", "%.1f", func(r result) any { return r.Reported.Seconds })
	results.row("Seconds for eight plain clients", "%.1f", func(r result) any { return r.Plain.Seconds })
	results.row("**operator / plain clients**", "%.2f", func(r result) any { return r.ratio() })
	results.row("The same ratio in CPU of the whole node", "%.2f", func(r result) any { return r.Operated.CPUSeconds / r.Plain.CPUSeconds })
	results.row("Operator's CPU seconds until each has its children", "%.1f", func(r result) any { return r.Served.CPUSeconds - r.Idle.CPUSeconds })
	results.row("Until the end of the rest", "%.1f", func(r result) any { return r.Settled.CPUSeconds - r.Idle.CPUSeconds })
	results.row("Of a restart", "%.1f", func(r result) any { return r.Restored.CPUSeconds })
	results.row("Peak MiB with the set alone", "%.1f", func(r result) any { return r.Idle.PeakMiB })
	results.row("**Peak MiB**", "%.1f", func(r result) any { return r.Settled.PeakMiB })
	results.row("Peak MiB of a restart", "%.1f", func(r result) any { return r.Restored.PeakMiB })
	results.row("KiB that an instance adds to the peak", "%.1f", func(r result) any { return r.kibEach() })
	results.row("MiB at rest", "%.1f", func(r result) any { return r.Settled.ResidentMiB })
	results.row("Of which the mapped binary", "%.1f", func(r result) any { return r.Settled.FileMiB })
	results.row("**Writes once settled**", "%d", func(r result) any { return r.Rest.writes() })
	results.counts("Objects on each side", func(r result) map[string]int { return r.Objects })
	results.counts("Requests until settled", func(r result) map[string]int { return r.Rollout })
	results.counts("Requests at rest", func(r result) map[string]int { return r.Rest })
	results.counts("Requests of a restart", func(r result) map[string]int { return r.Restart })
}

// misses names each target that was missed.
func (results report) misses() error {
	var all []error
	for i, r := range results {
		miss := func(missed bool, format string, args ...any) {
			if missed {
				all = append(all, fmt.Errorf("with %d instances, %s", r.Instances, fmt.Sprintf(format, args...)))
			}
		}
		miss(r.Instances == targetSize && r.ratio() > maxRatio, "the operator took over %d times as long as plain clients", maxRatio)
		miss(r.Instances <= targetSize && r.peakMiB() >= maxPeakMiB, "the peak is not under %d MiB", maxPeakMiB)
		miss(r.Rest.writes() > 0, "the operator wrote once settled")
		miss(i > 0 && r.kibEach() > maxGrowth*results[0].kibEach(), "each adds over a quarter more memory than with %d", results[0].Instances)
	}
	return errors.Join(all...)
}
