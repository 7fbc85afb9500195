package egress

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// These addresses are only judged. Nothing but this test's own listeners is dialled.
func TestPermits(t *testing.T) {
	guard := Guard{Allowed: prefixes("10.9.0.0/16"), Denied: prefixes("34.118.224.0/20")}
	for want, list := range map[bool]string{
		true: "93.184.216.34 2606:2800:220:1::1 10.9.1.2 ::ffff:10.9.1.2 64:ff9b::5db8:d822",
		false: `127.0.0.1 127.9.9.9 0.0.0.0 0.1.2.3 10.8.0.1 172.16.0.1 192.168.1.1 169.254.169.254 100.64.0.1 198.18.0.1 224.0.0.1
			255.255.255.255 168.63.129.16 34.118.224.1 :: ::1 fe80::1%eth0 fd00:ec2::254 ff02::1 fec0::1 ::127.0.0.1
			::ffff:127.0.0.1 64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1`,
	} {
		for text := range strings.FieldsSeq(list) {
			if got := guard.Permits(netip.MustParseAddr(text)); got != want {
				t.Errorf("Permits(%s) = %v", text, got)
			}
		}
	}
}

func TestCheck(t *testing.T) {
	for want, list := range map[bool]string{
		true: "https://hooks.example/a?b=c http://93.184.216.34:8080/ https://user:secret@1password.example.",
		false: `http://127.0.0.1/ http://[::1]:80/ http://LOCALHOST./ http://a.localhost/ http://2130706433/ http://0x7f.1/ http://127.1/
			http://017700000001/ http://hooks.example@10.0.0.1/ ftp://hooks.example/ file:///etc/passwd hooks.example http:///path`,
	} {
		for text := range strings.FieldsSeq(list) {
			if err := (Guard{}).Check(text); (err == nil) != want {
				t.Errorf("Check(%s) = %v", text, err)
			}
		}
	}
}

func TestClient(t *testing.T) {
	var reached atomic.Int32
	inner := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { reached.Add(1) }))
	defer inner.Close()
	redirector := httptest.NewServer(http.RedirectHandler(inner.URL, http.StatusTemporaryRedirect))
	defer redirector.Close()
	post := func(g Guard, url string) (int, error) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, url, nil)
		if err != nil {
			t.Fatal(err)
		}
		response, err := g.Client(time.Minute).Do(request)
		if err != nil {
			return 0, err
		}
		return response.StatusCode, response.Body.Close()
	}
	for _, url := range []string{inner.URL, strings.Replace(inner.URL, "127.0.0.1", "localhost", 1)} {
		if _, err := post(Guard{}, url); !errors.Is(err, ErrForbidden) {
			t.Errorf("%s: %v", url, err)
		}
	}
	open := Guard{Allowed: prefixes("127.0.0.0/8")}
	if status, err := post(open, redirector.URL); status != http.StatusTemporaryRedirect || reached.Load() > 0 {
		t.Errorf("a redirect gave %d, %v, and reached its target %d times", status, err, reached.Load())
	}
	if status, err := post(open, inner.URL); status != http.StatusOK {
		t.Errorf("an allowed range gave %d, %v", status, err)
	}
}
