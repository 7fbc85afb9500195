package index

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
)

// adopt passes orphaned watchlists to the grants that name them.
func (x *Index) adopt(grants []link.Grant) error {
	for _, g := range grants {
		for _, orphan := range g.Adopts {
			if slices.ContainsFunc(grants, func(other link.Grant) bool { return other.Tenant == orphan }) {
				continue
			}
			if err := x.watcher.Move(orphan, g.Tenant); err != nil {
				return err
			}
		}
	}
	return nil
}

// admitWatchlists tells the watcher whose rules are live. The table is nil until the controller has sent one.
func (x *Index) admitWatchlists(grants []link.Grant) {
	var admitted map[string]watch.Grant
	if grants != nil {
		admitted = map[string]watch.Grant{}
	}
	for _, g := range grants {
		grant := watch.Grant{Name: g.Name, MaxRules: g.Quota.MaxRules}
		for _, n := range x.granted(g) {
			grant.ChainIDs = append(grant.ChainIDs, n.ID)
		}
		admitted[g.Tenant] = grant
	}
	x.watcher.Admit(admitted)
}

// routeWatchlists adds the controller's routes for watchlists.
func (x *Index) routeWatchlists(mux *http.ServeMux) {
	routeAdmin(x, mux, link.PurgePath, func(o link.Orphaning) (any, error) { return nil, x.watcher.Purge(o) })
	routeAdmin(x, mux, link.ExportPath, func(s link.Step) (any, error) { return x.watcher.Of(s.Tenant).Export(s.Part, s.Cursor) })
	routeAdmin(x, mux, link.DropPath, func(s link.Step) (any, error) { return nil, x.watcher.Of(s.Tenant).Drop(s.Stamp) })
	routeAdmin(x, mux, link.FinishPath, func(s link.Step) (any, error) { return nil, x.watcher.Of(s.Tenant).FinishImport() })
	routeAdmin(x, mux, link.ImportPath, func(s link.Step) (any, error) {
		var networks []*screen.Network
		for _, n := range x.networks {
			networks = append(networks, n.Network)
		}
		return x.watcher.Of(s.Tenant).Import(s.Parcel, networks)
	})
}

func routeAdmin[T any](x *Index, mux *http.ServeMux, path string, serve func(T) (any, error)) {
	mux.HandleFunc("POST "+path, x.forAdmin(func(w http.ResponseWriter, r *http.Request) {
		var request T
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 2*link.MaxParcel)).Decode(&request); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer, err := serve(request)
		switch _, invalid := errors.AsType[*watch.InvalidError](err); {
		case invalid:
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		case errors.Is(err, watch.ErrNotNow):
			http.Error(w, err.Error(), http.StatusConflict)
		case err != nil:
			x.log.Error(err, "serving the controller", "path", path)
			http.Error(w, "the tenant store failed", http.StatusInternalServerError)
		default:
			w.Header().Set("Content-Type", "application/json")
			_ = json.NewEncoder(w).Encode(answer)
		}
	}))
}
