package monitor

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const (
	callTimeout = 5 * time.Second
	// dialTimeout is short because a Service may drop packets in the moment before it learns of a new Pod.
	dialTimeout = time.Second
	maxAnswer   = 1 << 20
)

// errUnreachable stands for every network error. Their texts hold ports that change with each attempt,
// and would never let a condition settle.
var errUnreachable = errors.New("no answer; check that the operator's Pod may reach the index's Service")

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
	return status, err
}

func (m *Monitor) put(ctx context.Context, target Target, path string, value any) error {
	body, err := json.Marshal(value)
	if err == nil {
		_, err = m.call(ctx, target, http.MethodPut, path, body)
	}
	return err
}

func (m *Monitor) call(ctx context.Context, target Target, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, target.URL+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Authorization", "Bearer "+target.AdminToken)
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := m.http.Do(request)
	if err != nil {
		return nil, m.unreachable(target, err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusNoContent {
		return nil, fmt.Errorf("%s %s gave HTTP %d; see the index's log", method, path, response.StatusCode)
	}
	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer))
	if err != nil {
		return nil, m.unreachable(target, err)
	}
	return answer, nil
}

func (m *Monitor) unreachable(target Target, err error) error {
	m.log.V(1).Info("No answer from an index", "url", target.URL, "error", err.Error())
	return errUnreachable
}
