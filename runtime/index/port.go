package index

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// maxGrants is the size of a table of some tens of thousands of tenants.
const maxGrants = 32 << 20

// Handler serves the fronts and the controller.
func (x *Index) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET "+link.ReadyPath, x.serveReady)
	mux.HandleFunc("POST "+link.CallPath, x.forTenant(serveCall))
	mux.HandleFunc("POST "+link.ExchangePath, x.forTenant(func(w http.ResponseWriter, r *http.Request, t *admitted) error {
		return t.serve(w, r, &t.door.chores, func(w http.ResponseWriter, r *http.Request) { call.ServeExchange(w, r, t.board) })
	}))
	mux.HandleFunc("GET "+link.StatusPath, x.forAdmin(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(x.Status())
	}))
	mux.HandleFunc("PUT "+link.GrantsPath, x.forAdmin(x.serveGrants))
	mux.HandleFunc("PUT "+link.BackupPath, x.forAdmin(x.serveBackupRequest))
	x.routeWatchlists(mux)
	return mux
}

func credentialHash(r *http.Request) string {
	return link.HashCredential(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
}

func (x *Index) forTenant(next func(http.ResponseWriter, *http.Request, *admitted) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if t := x.grants.Load().tenants[credentialHash(r)]; t == nil {
			x.strangers.delayRefusal(r.Context())
			call.Refuse(w, errNoGrant)
		} else if err := next(w, r, t); err != nil {
			call.Refuse(w, ops.AsError(err))
		}
	}
}

func serveCall(w http.ResponseWriter, r *http.Request, t *admitted) error {
	t.cpu.Called()
	err := t.serve(w, r, &t.door.calls, func(w http.ResponseWriter, r *http.Request) { call.Serve(w, r, t.caller) })
	if err != nil {
		t.usage.count(nil, outcomeOf(ops.Answer{}, cmp.Or(r.Context().Err(), err)), 0)
	}
	return err
}

// serveReady tells the kubelet that the stores are open, and a front whether it is admitted too.
func (x *Index) serveReady(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		return
	}
	x.forTenant(func(w http.ResponseWriter, r *http.Request, t *admitted) error {
		return t.serve(w, r, &t.door.chores, func(w http.ResponseWriter, r *http.Request) {
			if err := t.caller.Ready(r.Context()); err != nil {
				call.Refuse(w, ops.AsError(err))
			}
		})
	})(w, r)
}

func (x *Index) forAdmin(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if credentialHash(r) != x.adminHash {
			http.Error(w, "the admin token is required", http.StatusUnauthorized)
			return
		}
		next(w, r)
	}
}

func (x *Index) serveGrants(w http.ResponseWriter, r *http.Request) {
	var grants []link.Grant
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxGrants)).Decode(&grants); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	if err := x.setGrants(grants); err != nil {
		x.log.Error(err, "storing the grants")
		http.Error(w, "the grants could not be stored", http.StatusInternalServerError)
		return
	}
	w.WriteHeader(http.StatusNoContent)
}
