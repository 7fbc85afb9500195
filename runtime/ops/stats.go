package ops

import (
	"context"
	"math/big"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// Figures sums up transfers. Dollar figures leave out coins of other currencies.
type Figures struct {
	VolumeUSD                *string `json:"volume_usd"`
	OrganicVolumeUSD         *string `json:"organic_volume_usd" jsonschema:"Without mints, burns, self and zero transfers."`
	OrganicUnavailableReason string  `json:"organic_unavailable_reason,omitempty" jsonschema:"Why the figures are null: history_filling, or on_demand for a network that is not read block by block."`
	Transfers                *uint64 `json:"transfers"`
}

// Stats is a window's figures. The totals leave out networks that are filled on demand.
type Stats struct {
	Window string `json:"window"`
	Activity
	Chains []ChainStats `json:"chains"`
	Tokens []TokenStats `json:"tokens,omitzero"`
}

// Activity is Figures with what issuers and addresses did.
type Activity struct {
	Figures
	ActiveAddresses *uint64 `json:"active_addresses" jsonschema:"Addresses with an organic transfer, counted on each network."`
	Freezes         *int    `json:"freezes"`
}

// ChainStats is one network's figures.
type ChainStats struct {
	Period
	Activity
}

// Period is the part of a network's history that figures are of.
type Period struct {
	Chain
	From              *time.Time `json:"from" jsonschema:"Later than the window's start where the kept history is shorter."`
	To                *time.Time `json:"to"`
	AsOfBlock         uint64     `json:"as_of_block"`
	UnavailableReason string     `json:"unavailable_reason,omitempty" jsonschema:"history_filling or on_demand."`
}

// TokenStats is one token's figures, in minor units.
type TokenStats struct {
	Chain
	TokenRef
	Decimals        uint8  `json:"decimals"`
	Volume          string `json:"volume"`
	OrganicVolume   string `json:"organic_volume"`
	Minted          string `json:"minted"`
	Burned          string `json:"burned"`
	Transfers       uint64 `json:"transfers"`
	ActiveAddresses uint64 `json:"active_addresses"`
}

func (s *Stats) partial() bool {
	return slices.ContainsFunc(s.Chains, func(c ChainStats) bool { return c.UnavailableReason != "" })
}

const onDemand = "on_demand"

var (
	statsWindowParam = windowParam(InvalidWindow, []string{"24h", "7d", "30d"}, "24h")
	daysParam        = intParam("days", InvalidDays, "How many days, up to the newest indexed one.", 1, 3650, 30, func(r *request, n int) { r.days = n })
)

// usdSum is an exact total of dollar coins.
type usdSum struct{ total big.Rat }

func (s *usdSum) add(t *chain.Token, sum chain.Sum) {
	if t.Dollar() && !sum.IsZero() {
		s.total.Add(&s.total, exactCoins(t, sum))
	}
}

func (s *usdSum) String() string { return trimZeros(s.total.FloatString(18)) }

// counter adds up Figures. A part that is missing makes all of them null.
type counter struct {
	volume, organic usdSum
	transfers       uint64
	missing         string
}

func (c *counter) add(t *chain.Token, v *store.Volume) {
	c.volume.add(t, v.All.Sum)
	c.organic.add(t, v.Organic.Sum)
	c.transfers += v.All.Count
}

func (c *counter) figures() Figures {
	if c.missing != "" {
		return Figures{OrganicUnavailableReason: c.missing}
	}
	return Figures{VolumeUSD: new(c.volume.String()), OrganicVolumeUSD: new(c.organic.String()), Transfers: &c.transfers}
}

// eachWindow visits the call's window on each network. It is nil where the period says why.
func (r *request) eachWindow(ctx context.Context, visit func(*screen.Network, Period, *screen.Window)) error {
	networks, err := r.holders()
	if err != nil {
		return err
	}
	waits := make([]func() (*screen.Snapshot, error), len(networks))
	for i, n := range networks {
		if n.Demand == nil {
			if waits[i], err = n.StartSnapshot(ctx); err != nil {
				return err
			}
		}
	}
	for i, n := range networks {
		period, window := Period{Chain: chainOf(n), UnavailableReason: onDemand}, (*screen.Window)(nil)
		if waits[i] != nil {
			s, err := waits[i]()
			if err != nil {
				return err
			}
			window = &s.Windows[slices.Index(screen.Windows, windowSpans[r.window])]
			period = Period{Chain: chainOf(n), From: timeOrNull(window.From), To: timeOrNull(s.AsOf.Time), AsOfBlock: s.AsOf.Number}
			if !window.Complete {
				period.UnavailableReason, window = string(screen.HistoryFilling), nil
			}
		}
		visit(n, period, window)
	}
	return nil
}

func home(ctx context.Context, r *request) (*Stats, error) {
	s, err := overview(ctx, r)
	s.Tokens = nil
	return s, err
}

func overview(ctx context.Context, r *request) (*Stats, error) {
	s := &Stats{Window: r.window, Tokens: []TokenStats{}}
	var all counter
	var active uint64
	var frozen, counted int
	err := r.eachWindow(ctx, func(n *screen.Network, period Period, w *screen.Window) {
		one := counter{missing: period.UnavailableReason}
		if w == nil {
			if s.Chains = append(s.Chains, ChainStats{period, Activity{Figures: one.figures()}}); one.missing != onDemand {
				all.missing = one.missing
			}
			return
		}
		for i, t := range n.Tokens {
			v := w.Volumes[i]
			one.add(t, &v)
			all.add(t, &v)
			s.Tokens = append(s.Tokens, TokenStats{
				chainOf(n), tokenRefOf(n, t), t.Decimals, v.All.Sum.String(), v.Organic.Sum.String(), v.Minted.Sum.String(), v.Burned.Sum.String(),
				v.All.Count, w.Tokens[i].Active,
			})
		}
		s.Chains = append(s.Chains, ChainStats{period, Activity{one.figures(), &w.Active, &w.Freezes}})
		active, frozen, counted = active+w.Active, frozen+w.Freezes, counted+1
	})
	if counted == 0 && all.missing == "" {
		all.missing = onDemand
	}
	if s.Figures = all.figures(); all.missing == "" {
		s.ActiveAddresses, s.Freezes = &active, &frozen
	}
	return s, err
}
