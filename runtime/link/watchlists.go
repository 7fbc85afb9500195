package link

import (
	"encoding/json"
	"time"
)

// The controller's routes for watchlists. Each takes a POST of JSON under the admin token.
const (
	// PurgePath takes an Orphaning.
	PurgePath = "/link/v1/watchlists/purge"
	// ExportPath takes a Step with Part and Cursor, and gives a Parcel.
	ExportPath = "/link/v1/watchlists/export"
	// ImportPath takes a Step with a Parcel, and gives a Receipt.
	ImportPath = "/link/v1/watchlists/import"
	// DropPath takes a Step with Stamp, and erases the list that was exported.
	DropPath = "/link/v1/watchlists/drop"
	// FinishPath takes a Step, and ends an import.
	FinishPath = "/link/v1/watchlists/finish"
)

// The parts of a watchlist.
const (
	PartRules      = "rules"
	PartAlerts     = "alerts"
	PartDeliveries = "deliveries"
)

// MaxParcel is the most bytes of a page of an export.
const MaxParcel = 1 << 20

// Orphaning is one loss of a tenant's grant.
type Orphaning struct {
	Tenant string    `json:"tenant"`
	Since  time.Time `json:"since,omitzero"`
}

// Orphan is a watchlist that no instance has.
type Orphan struct {
	Orphaning
	// Name is the last that its grant had.
	Name    string    `json:"name,omitempty"`
	Rules   int       `json:"rules"`
	Expires time.Time `json:"expires,omitzero"`
}

// Step is one call in the move of a tenant's watchlist between indexes.
type Step struct {
	Tenant string `json:"tenant"`
	Part   string `json:"part,omitempty"`
	Cursor string `json:"cursor,omitempty"`
	Stamp  string `json:"stamp,omitempty"`
	Parcel Parcel `json:"parcel,omitzero"`
}

// Parcel is a page of one part of a watchlist.
type Parcel struct {
	Part string `json:"part"`
	// Items are in their stored form.
	Items  []json.RawMessage `json:"items,omitempty"`
	Cursor string            `json:"cursor,omitempty"`
	More   bool              `json:"more,omitempty"`

	// The rest comes with the rules: their count, the last alert's number, what a drop must quote, and by chain id
	// the last block whose final alerts are stored.
	Rules    int              `json:"rules,omitempty"`
	Sequence uint64           `json:"sequence,omitempty"`
	Stamp    string           `json:"stamp,omitempty"`
	Marks    map[int64]uint64 `json:"marks,omitempty"`
}

// Receipt answers an import.
type Receipt struct {
	// Marks are those that the old index has to reach before its alerts are complete.
	Marks map[int64]uint64 `json:"marks,omitempty"`
}
