package decoding

import (
	"strings"
	"testing"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
)

func races(t testing.TB) []race {
	all, err := load(recorded.Dir(t))
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func TestBothSidesFindTheSameTransfers(t *testing.T) {
	for _, r := range races(t) {
		if err := r.check(); err != nil {
			t.Error(err)
		}
	}
}

func TestWithoutRecordingsThereAreNoRows(t *testing.T) {
	t.Setenv(recorded.Env, "")
	var out strings.Builder
	if rows, err := Measure(t.Context(), &out); err != nil || rows != nil || !strings.Contains(out.String(), recorded.Env) {
		t.Error(rows, err, out.String())
	}
}

func BenchmarkDecoding(b *testing.B) {
	for _, r := range races(b) {
		b.Run(r.name, func(b *testing.B) {
			for b.Loop() {
				row := r.run()
				b.ReportMetric(row.Ours, "MB/s")
				b.ReportMetric(row.Ratio(), "times")
			}
		})
	}
}
