package lists

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/version"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
)

const (
	answerTimeout   = time.Minute
	downloadTimeout = 15 * time.Minute
	maxRedirects    = 10
)

var errRedirect = errors.New("the server redirects in a loop, or from https to http")

// download is a URL's content, with the validators that ask the server whether it has changed.
type download[E any] struct {
	Part[E]
	ETag         string `json:"etag,omitempty"`
	LastModified string `json:"lastModified,omitempty"`
}

func validate(sources config.Lists) error {
	if len(sources.URLs) == 0 && sources.Dir == "" && len(sources.Inline) == 0 {
		return errors.New("give urls, or a ConfigMap with at least one key")
	}
	if sources.Refresh <= 0 {
		return errors.New("refresh must be above zero")
	}
	return nil
}

func newClient(guard *egress.Guard) *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.ResponseHeaderTimeout = answerTimeout
	guard.Confine(transport)
	return &http.Client{
		Transport: transport,
		Timeout:   downloadTimeout,
		CheckRedirect: func(req *http.Request, via []*http.Request) error {
			if len(via) > maxRedirects || via[0].URL.Scheme == "https" && req.URL.Scheme != "https" {
				return errRedirect
			}
			req.Header.Del("Referer") // it would hand the URL's key to the next host
			return nil
		},
	}
}

// fetch brings k.downloads[i] up to date. Its errors name the URL by position and host only.
func (k *Keeper[E, L]) fetch(ctx context.Context, i int) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, k.sources.URLs[i], nil)
	if err != nil || req.URL.Host == "" || req.URL.Scheme != "http" && req.URL.Scheme != "https" {
		return fmt.Errorf("urls[%d] is no http or https URL", i)
	}
	if err := k.get(req, i); err != nil {
		return fmt.Errorf("urls[%d] (%s): %w", i, req.URL.Hostname(), err)
	}
	return nil
}

func (k *Keeper[E, L]) get(req *http.Request, i int) error {
	last := &k.downloads[i]
	req.Header.Set("User-Agent", "scanner-operator/"+version.Version)
	if last.ETag != "" {
		req.Header.Set("If-None-Match", last.ETag)
	} else if last.LastModified != "" {
		req.Header.Set("If-Modified-Since", last.LastModified)
	}
	resp, err := k.client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	defer func() { _ = resp.Body.Close() }()
	if resp.StatusCode == http.StatusNotModified && last.ETag+last.LastModified != "" {
		return nil
	}
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("the server answered HTTP %d %s", resp.StatusCode, http.StatusText(resp.StatusCode))
	}
	body := &watchedBody{Reader: resp.Body}
	part, err := k.kind.read(body, fmt.Sprintf("%s.urls[%d]", k.kind.Name, i))
	if body.err != nil {
		return withoutURL(body.err)
	}
	if err != nil {
		return err
	}
	*last = download[E]{Part: part, ETag: resp.Header.Get("ETag"), LastModified: resp.Header.Get("Last-Modified")}
	return nil
}

// watchedBody remembers a broken transfer, which a parser might take for the end of the file.
type watchedBody struct {
	io.Reader
	err error
}

func (b *watchedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.err = err
	}
	return n, err
}

// withoutURL keeps only causes known to be free of the URL: net/http quotes it, and what a server
// sent back, in many of its errors.
func withoutURL(err error) error {
	if refusal := egress.Refusal(err); refusal != nil {
		return refusal
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New("the host name did not resolve")
	}
	if timeout, ok := errors.AsType[net.Error](err); ok && timeout.Timeout() {
		return errors.New("the download timed out")
	}
	if cert, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return cert
	}
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return op.Err
	}
	for _, known := range []error{errRedirect, http.ErrSchemeMismatch} {
		if errors.Is(err, known) {
			return known
		}
	}
	if _, beforeBody := errors.AsType[*url.Error](err); beforeBody {
		return errors.New("the server gave no valid HTTP answer")
	}
	return errors.New("the download was cut short")
}
