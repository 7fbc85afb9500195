package egress

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

const (
	dialTimeout    = 30 * time.Second
	maxHeaderBytes = 64 << 10
)

// errProxyForbidden tells the proxy's address from the target's.
var errProxyForbidden = fmt.Errorf("spec.egress.proxy: %w", ErrForbidden)

// Refusal gives the guard's own words if it caused err, and otherwise nil. What wraps them quotes URLs and addresses.
func Refusal(err error) error {
	for _, refusal := range []error{errProxyForbidden, ErrForbidden} {
		if errors.Is(err, refusal) {
			return refusal
		}
	}
	return nil
}

func (g Guard) dialer() *net.Dialer {
	return &net.Dialer{Timeout: dialTimeout, ControlContext: func(_ context.Context, _, address string, _ syscall.RawConn) error {
		if target, err := netip.ParseAddrPort(address); err != nil || !g.Permits(target.Addr()) {
			return fmt.Errorf("refusing to dial: %w", ErrForbidden)
		}
		return nil
	}}
}

// Confine has a transport with a Proxy function check each address that it dials, with this Pod's surroundings denied. A nil guard changes nothing.
//
// A proxy that is given a name resolves it out of the guard's sight. So names are resolved and checked here,
// and the transport's proxy is only ever asked for a tunnel to an address.
func (g *Guard) Confine(transport *http.Transport) {
	if g == nil {
		return
	}
	guard, proxyOf := Guard{Allowed: g.Allowed, Denied: append(Surroundings(), g.Denied...)}, transport.Proxy
	transport.Proxy = nil
	transport.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		switch proxy, err := proxyOf(&http.Request{URL: &url.URL{Scheme: "https", Host: address}}); {
		case err != nil:
			return nil, err
		case proxy != nil:
			return guard.dialThrough(ctx, proxy, address)
		}
		return guard.dialer().DialContext(ctx, network, address)
	}
}

func (g Guard) dialThrough(ctx context.Context, proxy *url.URL, address string) (_ net.Conn, first error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	targets, err := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	if err != nil {
		return nil, err
	}
	for _, target := range slices.DeleteFunc(targets, func(a netip.Addr) bool { return !g.Permits(a) }) {
		conn, err := g.tunnel(ctx, proxy, net.JoinHostPort(target.Unmap().WithZone("").String(), port))
		if err == nil {
			return conn, nil
		}
		first = cmp.Or(first, err)
	}
	return nil, cmp.Or(first, ErrForbidden)
}

func (g Guard) tunnel(ctx context.Context, proxy *url.URL, target string) (net.Conn, error) {
	dial := g.dialer().DialContext
	if proxy.Scheme == "https" {
		dial = (&tls.Dialer{NetDialer: g.dialer()}).DialContext
	}
	conn, err := dial(ctx, "tcp", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), proxy.Scheme)))
	if errors.Is(err, ErrForbidden) {
		return nil, errProxyForbidden
	} else if err != nil {
		return nil, err
	}
	if err := connect(conn, proxy.User, target); err != nil {
		_ = conn.Close()
		return nil, &net.OpError{Op: "proxyconnect", Net: "tcp", Err: err} // as net/http reports it
	}
	return conn, nil
}

func connect(conn net.Conn, user *url.Userinfo, target string) error {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: target}, Host: target, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(dialTimeout)), request.Write(conn)); err != nil {
		return err
	}
	// The client speaks first in the tunnel, so the buffer takes nothing beyond the answer.
	response, err := http.ReadResponse(bufio.NewReader(io.LimitReader(conn, maxHeaderBytes)), request) //nolint:bodyclose // the body is the tunnel
	if err != nil {
		return errors.New("the proxy gave no valid answer to CONNECT")
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("the proxy answered CONNECT with HTTP %d", response.StatusCode)
	}
	return conn.SetDeadline(time.Time{})
}
