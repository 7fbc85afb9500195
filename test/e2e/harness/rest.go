package harness

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// Object is a JSON object: parameters, an answer or a card.
type Object = map[string]any

// Caller calls a skill through one protocol. A refusal is an error.
type Caller func(ctx context.Context, skill string, params Object) (Object, error)

// routes restates the contract, rather than reading the operation table, so that a route cannot move unnoticed.
// A name in braces is filled from the parameters.
var routes = map[string]string{
	"get-sanctions-status":    "/v1/sanctions",
	"get-sync-status":         "/v1/sync",
	"get-recent-transactions": "/v1/transfers",
	"get-address-compliance":  "/v1/addresses/{address}/compliance",
	"get-address-exposure":    "/v1/addresses/{address}/exposure",
	"get-address-risk":        "/v1/addresses/{address}/risk",
	"get-address-approvals":   "/v1/addresses/{address}/approvals",
	"get-wallet-graph-walk":   "/v1/addresses/{address}/walk",
}

// NewHTTPClient returns a client with connections of its own, which ignores the environment's proxy.
func NewHTTPClient() *http.Client {
	return &http.Client{Transport: &http.Transport{}, Timeout: 10 * time.Second}
}

// NewOneShotHTTPClient returns a client that connects anew for each request, and so meets every Pod of a Service.
func NewOneShotHTTPClient() *http.Client {
	client := NewHTTPClient()
	client.Transport = &http.Transport{DisableKeepAlives: true}
	return client
}

// REST calls skills by their routes under the status's REST URL.
func REST(client *http.Client, base string) Caller {
	return func(ctx context.Context, skill string, params Object) (Object, error) {
		path, ok := routes[skill]
		if !ok {
			return nil, fmt.Errorf("the harness has no route for %s", skill)
		}
		query := url.Values{}
		for name, value := range params {
			if slot := "{" + name + "}"; strings.Contains(path, slot) {
				path = strings.Replace(path, slot, url.PathEscape(fmt.Sprint(value)), 1)
			} else {
				query.Set(name, fmt.Sprint(value))
			}
		}
		return Get(ctx, client, strings.TrimSuffix(base, "/v1")+path+"?"+query.Encode())
	}
}

// Get fetches a JSON object.
func Get(ctx context.Context, client *http.Client, url string) (Object, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	return send(client, request)
}

func send(client *http.Client, request *http.Request) (Object, error) {
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s %s: %s: %s", request.Method, request.URL, response.Status, body)
	}
	return As[Object](json.RawMessage(body))
}

// As reads a JSON value into a type.
func As[T any](value any) (T, error) {
	var typed T
	data, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(data, &typed)
	}
	return typed, err
}
