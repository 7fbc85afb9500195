// Package share is the one periodic exchange by which a tenant's replicas learn of each other's state.
//
// Each front sends a Report to its tenant's Board at the index, and gets News back. A subject has a field in both,
// a Member at the front, and a part of the Board. Nothing here is durable, and no request waits for it.
package share

import (
	"context"
	"time"

	"github.com/go-logr/logr"
)

const (
	// Interval is the wait between exchanges. A change reaches every replica within two of them.
	Interval = time.Second
	// MaxReport bounds an encoded Report.
	MaxReport = 1 << 20
	// patience ends an exchange with an index that hangs.
	patience = 2 * time.Second
)

// Report is what a replica tells. Its exchange may fail after the index has applied it,
// so a subject must bear hearing the same thing twice, or never tell it again.
type Report struct {
	// Epoch is that of the last News. With any other, the index disregards what the replica says it has seen.
	Epoch    string   `json:"epoch,omitempty"`
	Sessions Sessions `json:"sessions,omitzero"`
	Uses     []Use    `json:"uses,omitempty"`
}

// News is the index's answer to a Report.
type News struct {
	// Epoch names the Board. A new one means that the index has forgotten all that it was told.
	Epoch    string   `json:"epoch"`
	Sessions Sessions `json:"sessions,omitzero"`
	Strains  []Strain `json:"strains,omitempty"`
}

// Exchanger carries a Report to the tenant's Board.
type Exchanger interface {
	Exchange(context.Context, Report) (News, error)
}

// Member is a front's part in one subject.
type Member interface {
	// Tell fills in the member's field.
	Tell(*Report)
	// Hear follows a Tell whose exchange succeeded.
	Hear(Report, News)
}

// Replica is a front's end of the exchange. It is for one goroutine.
type Replica struct {
	index   Exchanger
	members []Member
	epoch   string
}

// NewReplica joins the members to an index.
func NewReplica(index Exchanger, members ...Member) *Replica {
	return &Replica{index: index, members: members}
}

// Run exchanges at once, then periodically, and a last time when the context ends, so that a replica that
// stops takes nothing with it. While the index is away the members go on alone.
func (r *Replica) Run(ctx context.Context, log logr.Logger) {
	ticker := time.NewTicker(Interval)
	defer ticker.Stop()
	for alone, last := false, false; ; {
		err := r.Exchange(context.WithoutCancel(ctx))
		if err != nil && !alone {
			log.Info("Out of touch with the other replicas", "reason", err.Error())
		} else if err == nil && alone {
			log.Info("In touch with the other replicas")
		}
		if alone = err != nil; last {
			return
		}
		select {
		case <-ticker.C:
		case <-ctx.Done():
			last = true
		}
	}
}

// Exchange makes one exchange.
func (r *Replica) Exchange(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	report := Report{Epoch: r.epoch}
	for _, member := range r.members {
		member.Tell(&report)
	}
	news, err := r.index.Exchange(ctx, report)
	if err != nil {
		return err
	}
	r.epoch = news.Epoch
	for _, member := range r.members {
		member.Hear(report, news)
	}
	return nil
}
