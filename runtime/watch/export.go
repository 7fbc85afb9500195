package watch

import (
	"cmp"
	"crypto/rand"
	"encoding/json"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/tenant"
)

// Export gives a page of one part of the list, from after a cursor.
func (l List) Export(part, after string) (link.Parcel, error) {
	parcel, size := link.Parcel{Part: part, Cursor: after}, 0
	add := func(key string, item json.RawMessage) bool {
		parcel.Items, parcel.Cursor, size = append(parcel.Items, item), key, size+len(item)
		parcel.More = size > link.MaxParcel/4
		return !parcel.More
	}
	page := func(prefix string) error {
		span := tenant.Prefix(prefix)
		span.From = max(span.From, after+"\x00")
		return tenant.Scan(l.store, span, func(key string, item *json.RawMessage) bool { return add(key, *item) })
	}
	var err error
	switch part {
	case link.PartRules:
		l.writing.Lock()
		defer l.writing.Unlock()
		l.stamps[l.tenant] = cmp.Or(l.stamps[l.tenant], rand.Text())
		parcel.Stamp, parcel.Rules = l.stamps[l.tenant], len(l.rules[l.tenant])
		parcel.Marks, err = l.marks()
		err = cmp.Or(err, l.store.Get(sequenceKey(l.tenant), &parcel.Sequence), page(rulesOf(l.tenant)))
	case link.PartAlerts:
		err = page(alertsOf(l.tenant))
	case link.PartDeliveries:
		var failed error
		err = l.eachLane(after, func(d *delivery) bool {
			if d.Tenant == l.tenant {
				failed = page(deliveriesOf(d.Lane))
			}
			return failed == nil && !parcel.More
		})
		err = cmp.Or(err, failed)
	default:
		err = invalid("a watchlist has no part %.40q", part)
	}
	return parcel, err
}

// marks gives, for each of the tenant's networks, the last block whose final alerts are stored.
func (l List) marks() (map[int64]uint64, error) {
	marks := map[int64]uint64{}
	for _, id := range cmp.Or(l.admission(l.tenant), &admission{}).ChainIDs {
		var mark *uint64
		if err := l.store.Get(markKey(id), &mark); err != nil {
			return nil, err
		} else if mark != nil {
			marks[id] = *mark
		}
	}
	return marks, nil
}

// Drop erases a list that another index has imported. The stamp is its export's, and is void once the list has gained a rule.
func (l List) Drop(stamp string) error {
	l.writing.Lock()
	defer l.writing.Unlock()
	if stamp == "" || stamp != l.stamps[l.tenant] {
		return ErrNotNow
	}
	return l.erase(l.tenant, "moved")
}
