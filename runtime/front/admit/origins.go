package admit

import (
	"fmt"
	"net/http"
	"net/netip"
	"net/url"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
)

// Origins is the set of web origins whose pages may use MCP. Unlike http.CrossOriginProtection
// it does not take the Host header's word for what is the same origin, which DNS rebinding controls.
type Origins map[string]bool

// NewOrigins admits the origin of publicURL and the others listed.
func NewOrigins(publicURL string, others []string) (Origins, error) {
	origins := Origins{}
	for _, text := range append([]string{publicURL}, others...) {
		u, err := url.Parse(text)
		if err != nil || u.Scheme == "" || u.Host == "" {
			return nil, fmt.Errorf("mcp.allowedOrigins: %q is not of the form scheme://host[:port]", text)
		}
		origins[canonical(u)] = true
	}
	return origins, nil
}

// Guard refuses a foreign page, and gives a welcome one the CORS headers that it needs.
func (o Origins) Guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		origin := r.Header.Get("Origin")
		if origin == "" {
			next.ServeHTTP(w, r)
			return
		}
		header := w.Header()
		header.Set("Vary", "Origin")
		if !o.admits(origin, r.Host) {
			reply.Plain(w, http.StatusForbidden, "Forbidden: this Origin is not among the instance's mcp.allowedOrigins")
			return
		}
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Expose-Headers", "Mcp-Session-Id, RateLimit, RateLimit-Policy, Retry-After, X-Request-Id")
		if r.Method == http.MethodOptions && r.Header.Get("Access-Control-Request-Method") != "" {
			header.Set("Access-Control-Allow-Methods", "GET, POST, DELETE")
			header.Set("Access-Control-Allow-Headers", "Authorization, *")
			header.Set("Access-Control-Max-Age", "3600")
			w.WriteHeader(http.StatusNoContent)
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (o Origins) admits(origin, host string) bool {
	u, err := url.Parse(origin)
	if err != nil {
		return false
	}
	// Through a port-forward the instance's own origin is a loopback one, which no DNS answer can forge.
	address, _ := netip.ParseAddr(u.Hostname())
	ownLoopback := u.Host == host && (u.Hostname() == "localhost" || address.IsLoopback())
	return ownLoopback || o[canonical(u)]
}

// canonical spells an origin as browsers do: in lower case, and without the scheme's default port.
func canonical(u *url.URL) string {
	defaultPort := map[string]string{"http": ":80", "https": ":443"}[u.Scheme]
	return u.Scheme + "://" + strings.TrimSuffix(strings.ToLower(u.Host), defaultPort)
}
