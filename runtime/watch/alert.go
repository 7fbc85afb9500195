package watch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// The statuses of an alert.
const (
	Final     = "final"
	Pending   = "pending"
	Retracted = "retracted"
)

// Alert is what a rule fired on. It is stored, listed and delivered in this form.
type Alert struct {
	ID       string    `json:"id" jsonschema:"The same on every delivery, and in the list."`
	Sequence uint64    `json:"sequence" jsonschema:"Counts the instance's alerts from 1."`
	RuleID   string    `json:"rule_id"`
	Event    string    `json:"event" jsonschema:"transfer, freeze, proposal or sanction."`
	EventID  string    `json:"event_id" jsonschema:"Shared by an event's pending alert and its final or retracted one."`
	Status   string    `json:"status" jsonschema:"final; or for a freeze or proposal first pending, and retracted if a reorg undoes it."`
	Address  string    `json:"address"`
	Created  time.Time `json:"created_at"`

	ChainID     int64     `json:"chain_id,omitempty"`
	ChainSlug   string    `json:"chain_slug,omitempty"`
	TxHash      string    `json:"tx_hash,omitempty"`
	BlockNumber uint64    `json:"block_number,omitempty"`
	BlockTime   time.Time `json:"block_time,omitzero"`
	Token       string    `json:"token,omitempty"`
	Payer       string    `json:"payer,omitempty"`
	Recipient   string    `json:"recipient,omitempty"`
	Amount      string    `json:"amount,omitempty" jsonschema:"In minor units."`
	Decimals    uint8     `json:"decimals,omitempty"`
	Action      string    `json:"action,omitempty" jsonschema:"freeze, unfreeze or seize."`
	ProposalID  string    `json:"proposal_id,omitempty"`
	Name        string    `json:"name,omitempty" jsonschema:"The sanctioned party, where the list gives it."`
	Programmes  []string  `json:"programmes,omitempty"`
}

// firing is an alert with its owner.
type firing struct {
	Tenant string `json:"tenant"`
	Alert  Alert  `json:"alert"`
}

func digest(parts ...any) string {
	sum := sha256.Sum256(fmt.Appendln(nil, parts...))
	return hex.EncodeToString(sum[:16])
}

// fire makes a rule's alert for an event. Its ids follow from what it is about, so a repeat has the same.
func fire(r *Rule, alert Alert, identity ...any) firing {
	alert.RuleID, alert.Address, alert.EventID = r.ID, r.Family.Format(r.Address), digest(r.ID, alert.Event, identity)
	return firing{r.Tenant, alert}
}

func (f firing) as(status string) firing {
	f.Alert.Status, f.Alert.ID = status, digest(f.Alert.EventID, status)
	return f
}

const (
	// A tenant keeps its newest alerts, and none that is older than keepAlerts.
	maxAlerts  = 1_000_000
	keepAlerts = 30 * 24 * time.Hour
)

// record stores alerts and their deliveries together with other changes. The caller holds writing.
func (w *Watcher) record(firings []firing, changes tenant.Changes) error {
	if len(firings) == 0 {
		return w.store.WriteSoon(changes)
	}
	now, sequences, lanes := time.Now().UTC(), map[string]uint64{}, map[string]bool{}
	for i, f := range firings {
		r, _ := w.rule(f.Tenant, f.Alert.RuleID)
		if r == nil {
			continue
		}
		if sequences[f.Tenant] == 0 {
			var last uint64
			if err := w.store.Get(sequenceKey(f.Tenant), &last); err != nil {
				return err
			}
			sequences[f.Tenant] = last
		}
		sequences[f.Tenant]++
		f.Alert.Sequence, f.Alert.Created = sequences[f.Tenant], now.Truncate(time.Second)
		changes[alertKey(f.Tenant, f.Alert.Sequence)], changes[sequenceKey(f.Tenant)] = f.Alert, f.Alert.Sequence
		if f.Alert.Sequence > maxAlerts {
			changes[alertKey(f.Tenant, f.Alert.Sequence-maxAlerts)] = nil
		}
		if r.URL != "" {
			lane, due := laneOf(r), now.Add(time.Duration(i-len(firings))*time.Microsecond)
			changes[deliveryKey(lane, due, f.Alert.ID)], lanes[lane] = delivery{firing: f, Lane: lane, Due: due}, true
		}
	}
	if err := w.store.Write(changes); err != nil {
		return err
	}
	w.courier.notify(slices.Collect(maps.Keys(lanes))...)
	return nil
}

// Alerts gives up to so many alerts that are older than a sequence number, newest first, or newer, oldest first.
// With 0 it starts from the end.
func (l List) Alerts(from uint64, newer bool, limit int) (alerts []Alert, err error) {
	span := tenant.Prefix(alertsOf(l.tenant))
	if span.Descending = !newer; newer {
		span.From = alertKey(l.tenant, from+1)
	} else if from > 0 {
		span.End = alertKey(l.tenant, from)
	}
	err = tenant.Scan(l.store, span, func(_ string, a *Alert) bool {
		alerts = append(alerts, *a)
		return len(alerts) < limit
	})
	return alerts, err
}

func (w *Watcher) expireAlerts(ctx context.Context) error {
	var tenants []string
	err := tenant.Scan(w.store, tenant.Prefix(prefixSequence), func(key string, _ *uint64) bool {
		tenants = append(tenants, key[len(prefixSequence):])
		return true
	})
	for err == nil && len(tenants) > 0 && ctx.Err() == nil {
		expired := tenant.Changes{}
		err = tenant.Scan(w.store, tenant.Prefix(alertsOf(tenants[0])), func(key string, a *Alert) bool {
			if time.Since(a.Created) <= keepAlerts {
				return false
			}
			expired[key] = nil
			return len(expired) < firingsAtOnce
		})
		if len(expired) == 0 {
			tenants = tenants[1:]
		} else if err == nil {
			err = w.store.WriteSoon(expired)
		}
	}
	return err
}
