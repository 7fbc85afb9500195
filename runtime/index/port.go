package index

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// maxGrants is the size of a table of some tens of thousands of tenants.
const maxGrants = 32 << 20

// Handler serves the fronts and the controller.
func (x *Index) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /health", func(http.ResponseWriter, *http.Request) {})
	mux.HandleFunc("GET "+link.ReadyPath, x.serveReady)
	mux.HandleFunc("POST "+link.CallPath, x.forTenant(x.serveCall))
	mux.HandleFunc("POST "+link.ExchangePath, x.forTenant(x.serveExchange))
	if x.reader != nil {
		return mux
	}
	mux.HandleFunc("GET "+link.StatusPath, x.forAdmin(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(x.Status())
	}))
	mux.HandleFunc("PUT "+link.GrantsPath, x.forAdmin(x.serveGrants))
	mux.HandleFunc("PUT "+link.BackupPath, x.forAdmin(x.serveBackupRequest))
	x.routeWatchlists(mux)
	x.routeReaders(mux)
	return mux
}

func credential(r *http.Request) string {
	return strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer ")
}

func credentialHash(r *http.Request) string { return link.HashCredential(credential(r)) }

// tenantOf gives what a request's credential opens. A reader asks its writer before it refuses, since the grant may be new.
func (x *Index) tenantOf(r *http.Request) (*admitted, *ops.Error) {
	hash := credentialHash(r)
	t := x.grants.Load().tenants[hash]
	if t == nil && x.reader != nil {
		answered := x.reader.catchUp(r.Context())
		if t = x.grants.Load().tenants[hash]; t == nil && !answered {
			return nil, errWriterAway
		}
	}
	if t == nil {
		return nil, errNoGrant
	}
	return t, nil
}

func (x *Index) forTenant(next func(http.ResponseWriter, *http.Request, *admitted) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if t, refusal := x.tenantOf(r); refusal != nil {
			x.strangers.delayRefusal(r.Context())
			call.Refuse(w, refusal)
		} else if err := next(w, r, t); err != nil {
			call.Refuse(w, ops.AsError(err))
		}
	}
}

func (x *Index) serveCall(w http.ResponseWriter, r *http.Request, t *admitted) error {
	caller := t.caller
	if x.reader != nil {
		caller = relay{caller, x.reader.writer, credential(r)}
	}
	t.cpu.Called()
	err := t.serve(w, r, &t.door.calls, func(w http.ResponseWriter, r *http.Request) { call.Serve(w, r, caller) })
	if err != nil {
		t.usage.count(nil, outcomeOf(ops.Answer{}, cmp.Or(r.Context().Err(), err)), 0)
	}
	return err
}

func (x *Index) serveExchange(w http.ResponseWriter, r *http.Request, t *admitted) error {
	var board share.Exchanger = t.board
	if x.reader != nil {
		board = relay{t.caller, x.reader.writer, credential(r)}
	}
	return t.serve(w, r, &t.door.chores, func(w http.ResponseWriter, r *http.Request) { call.ServeExchange(w, r, board) })
}

// serveReady tells the kubelet that the stores are open, or that a reader has what it needs, and a front whether it is admitted too.
func (x *Index) serveReady(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Authorization") == "" {
		if x.reader != nil && !x.reader.ready() {
			http.Error(w, "waiting for the writer's grants, or for the lists", http.StatusServiceUnavailable)
		}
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
