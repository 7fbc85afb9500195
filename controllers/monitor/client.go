package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const (
	callTimeout = 5 * time.Second
	// dialTimeout is short because a Service may drop packets in the moment before it learns of a new Pod.
	dialTimeout = time.Second
	maxAnswer   = link.MaxParcel
)

// errUnreachable stands for every network error. Their texts hold ports that change with each attempt,
// and would never let a condition settle.
var errUnreachable = errors.New("no answer; check that the operator's Pod may reach the index's Service")

// httpError is an index's refusal.
type httpError struct {
	method, path string
	status       int
	// text is the start of the answer.
	text string
}

func (e *httpError) Error() string {
	return fmt.Sprintf("%s %s gave HTTP %d; see the index's log", e.method, e.path, e.status)
}

// client calls indexes under their admin tokens.
type client struct {
	http *http.Client
	log  logr.Logger
}

func newClient(options Options, timeout time.Duration, log logr.Logger) client {
	return client{log: log, http: &http.Client{
		Timeout: timeout,
		// The admin token goes to the index alone: through no proxy and after no redirect.
		Transport:     options.transport(),
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// exchange reads the index's status, and hands it the grants if it has others.
func (m *Monitor) exchange(ctx context.Context, target Target) (link.Status, error) {
	var status link.Status
	answer, err := m.call(ctx, target, http.MethodGet, link.StatusPath, nil)
	if err != nil {
		return status, err
	}
	if err := json.Unmarshal(answer, &status); err != nil {
		return status, fmt.Errorf("GET %s: %w", link.StatusPath, err)
	}
	if status.GrantsDigest != link.DigestGrants(target.Grants) {
		err = m.put(ctx, target, link.GrantsPath, append([]link.Grant{}, target.Grants...)) // an empty table is [], not null
	}
	if request := fmt.Sprintf("%.256s", target.BackupRequest); err == nil && request != "" && status.Backup != nil && status.Backup.Request != request {
		err = m.put(ctx, target, link.BackupPath, request)
	}
	for _, orphan := range status.Orphans {
		if err == nil && slices.ContainsFunc(target.Purge, func(o link.Orphaning) bool { return o.Tenant == orphan.Tenant && o.Since.Equal(orphan.Since) }) {
			err = m.post(ctx, target, link.PurgePath, orphan.Orphaning, nil)
		}
	}
	return status, err
}

func (c client) put(ctx context.Context, target Target, path string, value any) error {
	return c.send(ctx, target, http.MethodPut, path, value, nil)
}

func (c client) post(ctx context.Context, target Target, path string, value, into any) error {
	return c.send(ctx, target, http.MethodPost, path, value, into)
}

// send decodes the answer, unless into is nil.
func (c client) send(ctx context.Context, target Target, method, path string, value, into any) error {
	body, err := json.Marshal(value)
	if err == nil {
		body, err = c.call(ctx, target, method, path, body)
	}
	if err != nil || into == nil {
		return err
	}
	return json.Unmarshal(body, into)
}

func (c client) call(ctx context.Context, target Target, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+target.AdminToken)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreachable(target, err)
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, c.unreachable(target, err)
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		return nil, &httpError{method, path, response.StatusCode, strings.ToValidUTF8(strings.TrimSpace(fmt.Sprintf("%.400s", answer)), "")}
	}
	return answer, nil
}

func (c client) unreachable(target Target, err error) error {
	c.log.V(1).Info("No answer from an index", "url", target.URL, "error", err.Error())
	return errUnreachable
}
