// Package link is the protocol of the index's port: the fronts' calls and the controller's.
// It only ever gains fields, since an index is upgraded before its fronts.
package link

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"time"
)

// The index's routes. All but ReadyPath take a bearer token: a front's credential, or the admin token.
const (
	ReadyPath    = "/ready"
	CallPath     = "/link/v1/call"
	ExchangePath = "/link/v1/exchange"
	GrantsPath   = "/link/v1/grants"
	BackupPath   = "/link/v1/backup"
	StatusPath   = "/link/v1/status"
)

// Grant admits one instance to the index.
type Grant struct {
	// Tenant is the namespace's UID, a slash and the instance's name. It keys all that the instance stores.
	Tenant string `json:"tenant"`
	// Name is the instance's namespace, a slash and its name, as people and bills know it.
	Name string `json:"name,omitempty"`
	// CredentialHash is HashCredential of the front's credential.
	CredentialHash string `json:"credentialHash"`
	// Networks are the slugs that the instance offers, in the order of its spec.
	Networks []string `json:"networks"`
	// Adopts names tenants without a grant whose watchlists pass to this one.
	Adopts []string `json:"adopts,omitempty"`
	// Quota bounds what the tenant takes of the index.
	Quota Quota `json:"quota,omitzero"`
}

// Quota bounds one tenant. A field that is zero sets no bound of its own.
type Quota struct {
	// PerMinute is the sustained rate of operations, over all the tenant's fronts.
	PerMinute int `json:"perMinute,omitempty"`
	// MaxRules can only lower the index's own cap on a watchlist.
	MaxRules int `json:"maxRules,omitempty"`
}

// HashCredential gives the form in which the index knows a credential.
func HashCredential(credential string) string {
	sum := sha256.Sum256([]byte(credential))
	return hex.EncodeToString(sum[:])
}

// Status is what the index tells its controller. No text in it holds a block height or an RPC URL,
// so it can go into a condition as it is.
type Status struct {
	// GrantsDigest is DigestGrants of the table in force.
	GrantsDigest string          `json:"grantsDigest"`
	Networks     []NetworkStatus `json:"networks"`
	Sanctions    ListStatus      `json:"sanctions"`
	// Labels is set where the spec names any.
	Labels *ListStatus `json:"labels,omitempty"`
	// DiskFull is set while ingest rests for lack of space.
	DiskFull bool `json:"diskFull,omitempty"`
	// Backup is set where the spec asks for backups.
	Backup *BackupStatus `json:"backup,omitempty"`
	// Orphans are the watchlists of tenants that have no grant, the oldest first.
	Orphans []Orphan `json:"orphans,omitempty"`
	// Ledger is set where the ledger is in ClickHouse.
	Ledger *LedgerStatus `json:"ledger,omitempty"`
}

// LedgerStatus is whether the index can use its ledger in ClickHouse.
type LedgerStatus struct {
	Available bool `json:"available"`
	// Reason is one of the words below.
	Reason string `json:"reason"`
	// Message gives the cause and the remedy.
	Message string `json:"message,omitempty"`
}

// The reasons of a LedgerStatus.
const (
	LedgerAvailable   = "Available"
	LedgerConnecting  = "Connecting"
	LedgerUnreachable = "Unreachable"
	LedgerOtherWriter = "OtherWriter"
	LedgerMoving      = "Moving"
	LedgerMoveFailed  = "MoveFailed"
)

// BackupStatus is how backups are doing. A PUT of a JSON string to BackupPath asks for one.
type BackupStatus struct {
	// Request is the newest that has been answered, well or not.
	Request string `json:"request,omitempty"`
	// ID and Time are those of the last good backup.
	ID   string    `json:"id,omitempty"`
	Time time.Time `json:"time,omitzero"`
	// Problem is why the last attempt failed, if it did.
	Problem string `json:"problem,omitempty"`
}

// NetworkStatus is how one network is doing.
type NetworkStatus struct {
	Name   string `json:"name"`
	Synced bool   `json:"synced"`
	// Reason is one CamelCase word, such as Backfilling, SlowBackfill, RPCFailing or WrongChain.
	Reason string `json:"reason"`
	// Message gives the cause and the remedy.
	Message string `json:"message,omitempty"`
}

// ListStatus is how a downloaded list is doing.
type ListStatus struct {
	Loaded bool `json:"loaded"`
	Fresh  bool `json:"fresh"`
	// LoadedAt is the time of the last good download.
	LoadedAt time.Time `json:"loadedAt,omitzero"`
	// Problem is why the last attempt failed, if it did.
	Problem string `json:"problem,omitempty"`
}

// DigestGrants identifies a table of grants, in the order given.
func DigestGrants(grants []Grant) string {
	h := sha256.New()
	for _, g := range grants {
		_ = json.NewEncoder(h).Encode(g) // neither the hash nor the type can fail
	}
	return hex.EncodeToString(h.Sum(nil))
}
