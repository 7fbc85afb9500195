package admit

import (
	"crypto/subtle"
	"net/http"
	"net/netip"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// keyOf returns the service key that a request bears, or nil. It compares hashes, with every key and
// in constant time, so its duration tells nothing of any key.
func keyOf(r *http.Request, keys []config.ServiceKey) (found *config.ServiceKey) {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return nil
	}
	hash := []byte(config.HashKey(strings.TrimSpace(token)))
	for i := range keys {
		if subtle.ConstantTimeCompare(hash, []byte(keys[i].Hash)) == 1 {
			found = &keys[i]
		}
	}
	return found
}

// clientOf is the nearest address on a request's way that is no trusted proxy. An IPv6 client is its /64,
// since a host can pick any address in that. Peers without an IP address share the zero value.
func clientOf(r *http.Request, proxies []netip.Prefix) netip.Addr {
	client := parseHop(r.RemoteAddr)
	// Each proxy adds its peer on the right. All to the left of the client is the client's own word.
	for hops := strings.Join(r.Header.Values("X-Forwarded-For"), ","); trusted(client, proxies); {
		comma := strings.LastIndexByte(hops, ',')
		hop := parseHop(hops[comma+1:])
		if !hop.IsValid() {
			break
		}
		client, hops = hop, hops[:max(comma, 0)]
	}
	if client.Is6() {
		return netip.PrefixFrom(client, 64).Masked().Addr()
	}
	return client
}

func trusted(address netip.Addr, proxies []netip.Prefix) bool {
	return slices.ContainsFunc(proxies, func(p netip.Prefix) bool { return p.Contains(address) })
}

// parseHop reads an address with or without a port, and gives the zero value for anything else.
func parseHop(text string) netip.Addr {
	text = strings.TrimSpace(text)
	withPort, err := netip.ParseAddrPort(text)
	address := withPort.Addr()
	if err != nil {
		address, _ = netip.ParseAddr(strings.Trim(text, "[]"))
	}
	return address.Unmap().WithZone("")
}
