// Package egress keeps requests to URLs that tenants supply away from addresses inside the cluster or its network.
package egress

import (
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// Guard decides which addresses may be reached.
type Guard struct {
	// Allowed overrides all else.
	Allowed []netip.Prefix `json:"allowed,omitempty"`
	// Denied adds to the ranges that are never public.
	Denied []netip.Prefix `json:"denied,omitempty"`
}

// ErrForbidden is the cause of every refusal of an address.
var ErrForbidden = errors.New("it is a loopback, private, link-local or cluster address, and the network set or its class does not allow its range")

func prefixes(list string) (all []netip.Prefix) {
	for text := range strings.FieldsSeq(list) {
		all = append(all, netip.MustParsePrefix(text))
	}
	return all
}

var (
	// special holds the ranges of IANA's special-purpose registries that netip does not know, and Azure's host address.
	special = prefixes(`0.0.0.0/8 100.64.0.0/10 168.63.129.16/32 192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15
		198.51.100.0/24 203.0.113.0/24 240.0.0.0/4 2001::/23 2001:db8::/32 2002::/16 3fff::/20`)
	publicV6 = netip.MustParsePrefix("2000::/3")
	nat64    = netip.MustParsePrefix("64:ff9b::/96")
)

func within(ranges []netip.Prefix, address netip.Addr) bool {
	return slices.ContainsFunc(ranges, func(p netip.Prefix) bool { return p.Contains(address) })
}

// Permits reports whether the address may be reached.
func (g Guard) Permits(address netip.Addr) bool {
	if address = address.Unmap().WithZone(""); nat64.Contains(address) {
		address = netip.AddrFrom4([4]byte(address.AsSlice()[12:]))
	}
	if within(g.Allowed, address) {
		return true
	}
	return address.IsGlobalUnicast() && !address.IsPrivate() && (address.Is4() || publicV6.Contains(address)) &&
		!within(special, address) && !within(g.Denied, address)
}

// Surroundings guesses the cluster's ranges from this Pod's addresses and the API server's,
// since some clusters number their Pods or Services from public ranges.
func Surroundings() (ranges []netip.Prefix) {
	own, _ := net.InterfaceAddrs() // without them the guess is only smaller
	texts := []string{os.Getenv("KUBERNETES_SERVICE_HOST")}
	for _, address := range own {
		text, _, _ := strings.Cut(address.String(), "/")
		texts = append(texts, text)
	}
	for _, text := range texts {
		if address, err := netip.ParseAddr(text); err == nil && address.Is4() {
			ranges = append(ranges, netip.PrefixFrom(address, 16).Masked())
		} else if err == nil {
			ranges = append(ranges, netip.PrefixFrom(address, 56).Masked())
		}
	}
	return ranges
}

// numeric matches the names that some resolvers take for an IPv4 address, such as 2130706433 and 0x7f.1.
var numeric = regexp.MustCompile(`(^|\.)([0-9]+|0x[0-9a-f]*)$`)

// Check refuses a URL that can be seen to be forbidden without resolving it. The client checks the rest as it dials.
func (g Guard) Check(text string) error {
	u, err := url.Parse(text)
	if err != nil || (u.Scheme != "http" && u.Scheme != "https") || u.Hostname() == "" {
		return errors.New("it is no http or https URL")
	}
	host := strings.TrimSuffix(strings.ToLower(u.Hostname()), ".")
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		host = "127.0.0.1"
	}
	address, err := netip.ParseAddr(host)
	switch {
	case err == nil && !g.Permits(address):
		return ErrForbidden
	case err != nil && numeric.MatchString(host):
		return errors.New("its host is neither a name nor an IP address in the usual form")
	}
	return nil
}

// Client checks each address as it is dialled, so no DNS answer gets round it. It follows no redirect,
// and uses no proxy, since a proxy would resolve the name again.
func (g Guard) Client(timeout time.Duration) *http.Client {
	return &http.Client{
		Timeout:       timeout,
		Transport:     &http.Transport{DialContext: g.dialer().DialContext, MaxIdleConns: 256, IdleConnTimeout: time.Minute, MaxResponseHeaderBytes: maxHeaderBytes},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
