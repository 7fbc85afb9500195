package watch

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"time"

	webhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// ErrNotNow means that a step of a move has to be tried again.
var ErrNotNow = errors.New("the tenant has no grant here yet, or its list has changed since the export")

// The limits on an import, which comes from an index that the tenant may control.
const (
	maxItem     = 16 << 10
	maxImport   = 1 << 30
	maxSequence = 1 << 52
)

var (
	ruleID  = regexp.MustCompile(`^[0-9a-f]{16}[0-9a-z]{8}$`)
	alertID = regexp.MustCompile(`^[0-9a-f]{32}$`)
)

// arrival is the state of an import that is not finished.
type arrival struct {
	// Marks are the blocks up to which the old index has to fire the rules, since this one will not.
	Marks map[int64]uint64 `json:"marks"`
	// Noted is the last of the tenant's alerts whose id is among the arrived.
	Noted uint64 `json:"noted"`
	Bytes int    `json:"bytes"`
}

// importer takes in one parcel, whole or not at all.
type importer struct {
	List
	arrival
	changes  tenant.Changes
	sequence uint64
	now      time.Time
	added    []*Rule
}

// Import adds a page of another index's export to the list, but for what has arrived before. The networks are the index's.
func (l List) Import(parcel link.Parcel, networks []*screen.Network) (link.Receipt, error) {
	if parcel.Part == link.PartRules {
		l.matching.Lock()
		defer l.matching.Unlock()
	}
	l.writing.Lock()
	defer l.writing.Unlock()
	if l.admission(l.tenant) == nil {
		return link.Receipt{}, ErrNotNow
	}
	delete(l.stamps, l.tenant)
	in := &importer{List: l, arrival: arrival{Marks: map[int64]uint64{}}, changes: tenant.Changes{}, now: time.Now().UTC()}
	err := cmp.Or(l.store.Get(prefixArrival+l.tenant, &in.arrival), l.store.Get(sequenceKey(l.tenant), &in.sequence))
	switch {
	case err != nil:
	case parcel.Part == link.PartRules:
		err = in.takeRules(parcel, networks)
	case parcel.Part == link.PartAlerts:
		err = in.takeAlerts(parcel)
	case parcel.Part == link.PartDeliveries:
		err = eachItem(parcel, in.takeDelivery)
	default:
		err = invalid("a watchlist has no part %.40q", parcel.Part)
	}
	if err == nil {
		in.changes[prefixArrival+l.tenant], in.changes[sequenceKey(l.tenant)] = in.arrival, in.sequence
		err = l.store.Write(in.changes)
	}
	if err != nil {
		return link.Receipt{}, err
	}
	for _, r := range in.added {
		l.index(r)
	}
	l.mu.Lock()
	l.admissions++ // the new rules have yet to be compared with this index's sanctions list
	l.mu.Unlock()
	l.courier.review()
	return link.Receipt{Marks: in.Marks}, nil
}

// FinishImport forgets what has arrived, once the old index can send none of it again.
func (l List) FinishImport() error {
	l.writing.Lock()
	defer l.writing.Unlock()
	changes := tenant.Changes{prefixArrival + l.tenant: nil}
	changes.Clear(tenant.Prefix(arrivedAt(l.tenant)))
	return l.store.Write(changes)
}

func eachItem[T any](parcel link.Parcel, take func(item *T, size int) error) error {
	for _, raw := range parcel.Items {
		item := new(T)
		if len(raw) > maxItem || json.Unmarshal(raw, item) != nil {
			return invalid("one of the %s is malformed, or over %d bytes", parcel.Part, maxItem)
		}
		if err := take(item, len(raw)); err != nil {
			return err
		}
	}
	return nil
}

// isNew notes an item's arrival, and reports whether it is its first.
func (in *importer) isNew(part, id string, size int) (bool, error) {
	key, seen := arrivedKey(in.tenant, part, id), false
	if err := in.store.Get(key, &seen); err != nil || seen || in.changes[key] != nil {
		return false, err
	}
	if in.Bytes += size; in.Bytes > maxImport {
		return false, invalid("the watchlist with its alerts is over %d MiB", maxImport>>20)
	}
	in.changes[key] = true
	return true, nil
}

func (in *importer) takeRules(parcel link.Parcel, networks []*screen.Network) error {
	marks, err := in.marks()
	if err != nil {
		return err
	}
	in.sequence = max(in.sequence, min(parcel.Sequence, maxSequence))
	most, onAddress := in.MaxRules(), map[chain.Address]int{}
	return eachItem(parcel, func(r *Rule, size int) error {
		if !ruleID.MatchString(r.ID) {
			return invalid("a rule has the malformed id %.40q", r.ID)
		}
		if fresh, err := in.isNew(link.PartRules, r.ID, size); !fresh || in.rules[in.tenant][r.ID] != nil {
			return err
		}
		if max(parcel.Rules, len(in.rules[in.tenant])+len(in.added)+1) > most {
			return invalid("%d rules would come to the %d that are here, and the cap is %d", parcel.Rules, len(in.rules[in.tenant]), most)
		}
		if err := cmp.Or(in.checkImported(r, networks), in.roomOn(r.Address, onAddress[r.Address])); err != nil {
			return &InvalidError{fmt.Errorf("rule %s: %w", r.ID, err)}
		}
		// The old index answers for the blocks that either has passed, and this one for the rest.
		for id, after := range r.After {
			r.After[id] = max(after, parcel.Marks[id], marks[id])
			if marks[id] > after {
				in.Marks[id] = marks[id]
			}
		}
		r.Tenant = in.tenant
		in.changes[r.key()], in.added = r, append(in.added, r)
		onAddress[r.Address]++
		return nil
	})
}

func (in *importer) checkImported(r *Rule, networks []*screen.Network) error {
	i := slices.IndexFunc(networks, func(n *screen.Network) bool {
		_, watched := r.After[n.ID]
		return watched && n.Family == r.Family && in.admission(in.tenant).covers(n.ID)
	})
	if i < 0 {
		return errors.New("the instance has none of its networks in the new set")
	}
	if _, err := webhooks.NewWebhook(r.Secret); r.URL != "" && (err != nil || r.Secret == "") {
		return errors.New("its webhook's secret is malformed")
	}
	return in.check(r, networks[i])
}

// wants reports whether an alert is new here, and not one that this index fires by itself.
func (in *importer) wants(part string, a *Alert, size int) (bool, error) {
	if !alertID.MatchString(a.ID) || a.Sequence > maxSequence {
		return false, invalid("an alert has a malformed id or sequence")
	}
	if r := in.rules[in.tenant][a.RuleID]; r != nil && in.admission(in.tenant).covers(a.ChainID) {
		if after, watched := r.After[a.ChainID]; watched && a.BlockNumber > after {
			return false, nil
		}
	}
	if a.Created.After(in.now) {
		a.Created = in.now.Truncate(time.Second) // or it would never expire
	}
	return in.isNew(part, a.ID, size)
}

// takeAlerts keeps their numbers where it can, so that a poller's cursor stays good.
func (in *importer) takeAlerts(parcel link.Parcel) error {
	if len(parcel.Items) == 0 {
		return nil
	}
	if err := in.noteOwnAlerts(); err != nil {
		return err
	}
	err := eachItem(parcel, func(a *Alert, size int) error {
		wanted, err := in.wants(link.PartAlerts, a, size)
		if wanted {
			a.Sequence = max(a.Sequence, in.sequence+1)
			in.sequence, in.changes[alertKey(in.tenant, a.Sequence)] = a.Sequence, a
		}
		return err
	})
	if in.Noted = in.sequence; in.sequence > maxAlerts {
		in.changes.Clear(tenant.Span{From: alertsOf(in.tenant), End: alertKey(in.tenant, in.sequence-maxAlerts+1)})
	}
	return err
}

// noteOwnAlerts counts those that are here as arrived, since the old index may have the same.
func (in *importer) noteOwnAlerts() error {
	for {
		alerts, err := in.Alerts(in.Noted, true, firingsAtOnce)
		if err != nil || len(alerts) == 0 {
			return err
		}
		noted := tenant.Changes{}
		for _, a := range alerts {
			noted[arrivedKey(in.tenant, link.PartAlerts, a.ID)], in.Noted = true, a.Sequence
		}
		noted[prefixArrival+in.tenant] = in.arrival
		if err := in.store.WriteSoon(noted); err != nil {
			return err
		}
	}
}

func (in *importer) takeDelivery(d *delivery, size int) error {
	r := in.rules[in.tenant][d.Alert.RuleID]
	if r == nil || r.URL == "" {
		return nil
	}
	wanted, err := in.wants(link.PartDeliveries, &d.Alert, size)
	if wanted {
		d.Tenant, d.Lane, d.Due, d.Attempts = in.tenant, laneOf(r), in.now, 0
		in.changes[deliveryKey(d.Lane, d.Due, d.Alert.ID)] = d
	}
	return err
}
