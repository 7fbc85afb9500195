package index

import (
	"net/http"
	"slices"

	"github.com/scanner-operator/scanner-operator/runtime/link"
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

// admitWatchlists tells the watcher whose rules are live, and on which networks.
func (x *Index) admitWatchlists(grants []link.Grant) {
	chainIDs := map[string][]int64{}
	for _, g := range grants {
		for _, n := range x.granted(g) {
			chainIDs[g.Tenant] = append(chainIDs[g.Tenant], n.ID)
		}
	}
	x.watcher.Admit(chainIDs)
}

// routeWatchlists adds the controller's routes for watchlists.
func (x *Index) routeWatchlists(*http.ServeMux) {}
