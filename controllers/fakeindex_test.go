package controllers_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// fakeIndex speaks the controller's half of the link protocol.
type fakeIndex struct {
	settings config.Index
	server   *httptest.Server

	mu     sync.Mutex
	status link.Status
	grants []link.Grant
	puts   int
	hung   bool
	// quiet keeps its status the same, so that no poll brings a pass of the set.
	quiet bool
	// noExport makes it a release that has no routes for watchlists.
	noExport bool
	// real answers in its place, if it is set.
	real http.Handler
}

// dial stands in for the cluster's DNS, and reaches only this test's fake indexes.
func (w *world) dial(ctx context.Context, network, address string) (net.Conn, error) {
	index, ok := w.indexes.Load("http://" + address)
	if !ok {
		return nil, fmt.Errorf("no index at %s", address)
	}
	return (&net.Dialer{}).DialContext(ctx, network, index.(*fakeIndex).server.Listener.Addr().String())
}

// startIndex finishes the index's rollout with a new, synced index that has no grants.
func (w *world) startIndex(set string) *fakeIndex {
	w.t.Helper()
	s := get[appsv1.StatefulSet](w, render.Index.Name(set))
	index := &fakeIndex{status: link.Status{Sanctions: link.ListStatus{Loaded: true, Fresh: true}}}
	w.settings(s.Spec.Template, &index.settings)
	for _, n := range index.settings.Networks {
		index.status.Networks = append(index.status.Networks, link.NetworkStatus{Name: n.Name, Synced: true, Reason: "Synced"})
	}
	if index.settings.ClickHouse != nil {
		index.status.Ledger = cmp.Or(w.ledger, &link.LedgerStatus{Available: true, Reason: link.LedgerAvailable})
	}
	index.server = httptest.NewServer(index)
	w.t.Cleanup(index.server.Close)
	w.indexes.Store(fmt.Sprintf("http://%s.%s.svc:8080", s.Name, s.Namespace), index)
	w.setStatus(s, `{"observedGeneration": %d, "currentRevision": "%[1]d", "updateRevision": "%[1]d",
		"replicas": 1, "updatedReplicas": 1, "readyReplicas": 1}`, s.Generation)
	return index
}

func (f *fakeIndex) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.mu.Lock()
	if index := f.real; index != nil {
		f.mu.Unlock()
		index.ServeHTTP(w, r)
		return
	}
	if f.hung {
		f.mu.Unlock()
		<-r.Context().Done()
		return
	}
	defer f.mu.Unlock()
	switch route := r.Method + " " + r.URL.Path; {
	case r.Header.Get("Authorization") != "Bearer "+f.settings.AdminToken:
		w.WriteHeader(http.StatusUnauthorized)
	case route == "GET "+link.StatusPath:
		f.status.GrantsDigest = link.DigestGrants(f.grants)
		if !f.quiet {
			f.status.Sanctions.LoadedAt = time.Now() // must not cause a write
		}
		_ = json.NewEncoder(w).Encode(f.status)
	case route == "PUT "+link.GrantsPath:
		f.grants = nil
		f.puts++
		if err := json.NewDecoder(r.Body).Decode(&f.grants); err != nil {
			w.WriteHeader(http.StatusBadRequest)
			return
		}
		w.WriteHeader(http.StatusNoContent)
	case !f.noExport && r.Method == http.MethodPost && strings.HasPrefix(r.URL.Path, "/link/v1/watchlists/"):
		_, _ = w.Write([]byte("{}")) // it has no watchlists
	default:
		w.WriteHeader(http.StatusNotFound)
	}
}

func (f *fakeIndex) locked(do func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	do()
}

func (w *world) grant(instance string, front config.Front, networks ...string) link.Grant {
	return link.Grant{Tenant: string(w.namespace.UID) + "/" + instance, Name: w.namespace.Name + "/" + instance,
		CredentialHash: link.HashCredential(front.Credential), Networks: networks}
}

func (w *world) awaitGrants(index *fakeIndex, grants ...link.Grant) {
	w.t.Helper()
	w.eventually(func() (err error) {
		index.locked(func() {
			err = want(len(grants)+len(index.grants) == 0 || reflect.DeepEqual(index.grants, grants), "grants are %v, want %v", index.grants, grants)
		})
		return err
	})
}
