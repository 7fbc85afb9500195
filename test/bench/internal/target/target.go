// Package target holds a row of the benchmark's table of targets.
package target

// Row is one figure beside its peer's, both from the same run.
type Row struct {
	// What names the work and the unit, and Beside the peer.
	What, Beside string
	Ours, Theirs float64
	// Ours divided by Theirs has to be at least AtLeast and at most AtMost. Zero sets no bound.
	AtLeast, AtMost float64
}

// Ratio is ours to theirs.
func (r Row) Ratio() float64 { return r.Ours / r.Theirs }

// Met reports whether the ratio is within its bounds.
func (r Row) Met() bool { return r.Ratio() >= r.AtLeast && (r.AtMost == 0 || r.Ratio() <= r.AtMost) }
