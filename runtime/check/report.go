package check

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"
)

// Status is how one step ended.
type Status string

// Only the cheap form skips a step: when the instance asks for a key, or limits the rate.
const (
	Passed  Status = "ok"
	Failed  Status = "FAIL"
	Skipped Status = "skip"
)

// Result is one step.
type Result struct {
	// Interface is a document, or a way of calling skills. Subject is a skill, or what else was tried.
	Interface string `json:"interface"`
	Subject   string `json:"subject"`
	Status    Status `json:"status"`
	// Problem is the checker's own wording, and is the same for as long as the fault is.
	Problem string `json:"problem,omitempty"`
	// Detail quotes the instance or the network, and may differ from run to run.
	Detail string `json:"detail,omitempty"`
}

// Report is the outcome of Run.
type Report struct {
	// URL is where every request went, and PublicURL the base of the URLs in the cards.
	URL       string `json:"url"`
	PublicURL string `json:"publicURL,omitempty"`
	// CardDigest is "sha256:" and the hash of the agent card as served or, where A2A is off, of the MCP server card.
	CardDigest string   `json:"cardDigest,omitempty"`
	Results    []Result `json:"results"`
}

// With lists the steps that ended so.
func (r Report) With(status Status) []Result {
	return slices.DeleteFunc(slices.Clone(r.Results), func(result Result) bool { return result.Status != status })
}

// Err is nil unless a step failed.
func (r Report) Err() error {
	if failed := len(r.With(Failed)); failed > 0 {
		return fmt.Errorf("%d of %d checks failed", failed, len(r.Results))
	}
	return nil
}

// Print writes the report for a person: a line for each interface, and one for each step that did not pass.
func (r Report) Print(w io.Writer) error {
	var out strings.Builder
	fmt.Fprintln(&out, "Checked", r.URL)
	if r.PublicURL != "" && r.PublicURL != r.URL {
		fmt.Fprintf(&out, "The cards send clients to %q, which was not contacted.\n", r.PublicURL)
	}
	if r.CardDigest != "" {
		fmt.Fprintln(&out, "Card", r.CardDigest)
	}
	fmt.Fprintln(&out)
	for rest := r.Results; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(result Result) bool { return result.Interface != rest[0].Interface })
		if end < 0 {
			end = len(rest)
		}
		Report{Results: rest[:end]}.printInterface(&out)
		rest = rest[end:]
	}
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	_, err := io.WriteString(table, out.String())
	return errors.Join(err, table.Flush())
}

func (r Report) printInterface(out io.Writer) {
	status := Passed
	if r.Err() != nil {
		status = Failed
	}
	fmt.Fprintf(out, "%s\t%s\t%d of %d passed\n", status, r.Results[0].Interface, len(r.With(Passed)), len(r.Results))
	for _, result := range slices.Concat(r.With(Failed), r.With(Skipped)) {
		fmt.Fprintf(out, "\t  %s\t%s", result.Subject, result.Problem)
		if result.Detail != "" {
			// Quoted, so that an instance cannot write to the terminal.
			fmt.Fprintf(out, ": %q", result.Detail)
		}
		fmt.Fprintln(out)
	}
}

// fault is why a step did not pass.
type fault struct {
	status          Status
	problem, detail string
}

// failf words a problem. Text that came from the instance belongs in quoting.
func failf(format string, args ...any) *fault {
	return &fault{status: Failed, problem: fmt.Sprintf(format, args...)}
}

func (f *fault) quoting(detail any) *fault {
	f.detail = strings.TrimSpace(fmt.Sprintf("%.300s", detail))
	return f
}
