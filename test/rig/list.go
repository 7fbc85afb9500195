package rig

import (
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// List is a sanctions or label file on a server. While its text is empty, as at the zero value, the server is down.
type List struct {
	mu        sync.Mutex
	text, url string
	downloads int
}

// NewList serves a text.
func NewList(text string) *List { return &List{text: text} }

// Listing serves ListOf.
func Listing(addresses ...string) *List { return NewList(ListOf(addresses...)) }

// ListOf is a sanctions list of these addresses and one more, since an empty list is refused.
func ListOf(addresses ...string) string {
	return chain.EVM.Format(devnet.Account("always listed")) + "\n" + strings.Join(addresses, "\n") + "\n"
}

// Labelling serves labels, from pairs of an address and its category. Each is named after its category.
func Labelling(pairs ...string) *List {
	var text strings.Builder
	text.WriteString("address,name,category,source\n")
	for i := 0; i < len(pairs); i += 2 {
		text.WriteString(pairs[i] + ",Simulated " + pairs[i+1] + "," + pairs[i+1] + ",rig\n")
	}
	return NewList(text.String())
}

// Replace changes the text, and waits until the running index has dealt with it.
func (l *List) Replace(t testing.TB, text string) {
	t.Helper()
	l.mu.Lock()
	l.text, l.downloads = text, 0
	l.mu.Unlock()
	// Downloads follow one another, so the second shows that the first is in force.
	Eventually(t, "the list to be downloaded", func() bool {
		l.mu.Lock()
		defer l.mu.Unlock()
		return l.downloads >= 2
	})
}

// ServeHTTP answers on any path.
func (l *List) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	l.mu.Lock()
	text := l.text
	l.downloads++
	l.mu.Unlock()
	if text == "" {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	_, _ = io.WriteString(w, text)
}

// serve keeps the URL over a restart, since a copy saved from another one is not trusted.
func (l *List) serve(t testing.TB) config.Lists {
	if l.url == "" {
		l.url = listen(t, l)
	}
	return config.Lists{URLs: []string{l.url + "/list"}, Refresh: 5 * pollInterval}
}
