package harness

import "net/http"

// WithKey makes a client send a service key.
func WithKey(client *http.Client, key string) *http.Client {
	client.Transport = bearer{key, client.Transport}
	return client
}

type bearer struct {
	key  string
	next http.RoundTripper
}

func (b bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+b.key)
	return b.next.RoundTrip(r)
}
