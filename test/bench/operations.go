package main

import (
	"bytes"
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
)

// timing is the latencies of one kind of call.
type timing []time.Duration

// millis is a percentile by the nearest rank, or 0 of no calls.
func (t timing) millis(percent int) float64 {
	if len(t) == 0 {
		return 0
	}
	return slices.Sorted(slices.Values(t))[(len(t)*percent+99)/100-1].Seconds() * 1000
}

// tally is a timing, with the number of answers that lacked evidence or were put off.
type tally struct {
	timing
	partial int
}

func (t tally) note() string {
	if t.partial == 0 {
		return ""
	}
	return fmt.Sprintf(" (%d of %d partial)", t.partial, len(t.timing))
}

// searches reports whether an operation's cost is that of a neighbourhood in the graph.
func searches(op *ops.Operation) bool {
	return slices.Contains([]string{"get-address-exposure", "get-address-risk", "get-wallet-graph-walk", "get-address-graph", "screen-addresses"}, op.Name)
}

// subject is what one call asks about.
type subject struct{ address, tx string }

// subjects gives a mix of addresses, and transactions from all over the chain.
func subjects(w sim.Workload, stream uint64, n int) []subject {
	all := make([]subject, n)
	for i, address := range w.Mix(stream, n) {
		all[i].address = address
		w.Payments(sim.FirstBlock+uint64(i*7919%(w.Transfers/sim.PerBlock)), func(index int, p *sim.Payment) {
			if index == int(stream%sim.PerBlock) {
				all[i].tx = "0x" + hex.EncodeToString(p.Tx[:])
			}
		})
	}
	return all
}

// arguments are those that an operation requires, and those that make it do its typical work.
func (about subject) arguments(op *ops.Operation) map[string]any {
	args := map[string]any{}
	for _, p := range op.Params {
		if p.Required {
			args[p.Name] = map[string]any{"address": about.address, "q": about.address, "tx": about.tx, "token": "USDT"}[p.Name]
		}
	}
	maps.Copy(args, map[string]map[string]any{
		"get-recent-transactions": {"recipient": about.address},
		"get-wallet-graph-walk":   {"hops": walkHops, "window": "all"},
		"screen-addresses":        {"addresses": []string{about.address}},
		"add-rule":                {"address": about.address},
	}[op.Name])
	return args
}

type protocol int

const (
	overREST protocol = iota
	overA2A
	overMCP
)

type request struct {
	method, path string
	body         any
	header       http.Header
}

func (p protocol) request(op *ops.Operation, args map[string]any) request {
	type object = map[string]any
	const version = "2026-07-28"
	switch {
	case p == overA2A:
		return request{http.MethodPost, "/a2a", object{"jsonrpc": "2.0", "id": 1, "method": op.Name, "params": args}, nil}
	case p == overMCP:
		meta := object{"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": object{}}
		return request{
			http.MethodPost, "/mcp", object{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": object{"name": op.ToolName(), "arguments": args, "_meta": meta}},
			http.Header{"Accept": {"application/json, text/event-stream"}, "Mcp-Protocol-Version": {version}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {op.ToolName()}},
		}
	case op.Method == http.MethodPost && len(args) == 0:
		return request{op.Method, op.Path, op.InputExample(nil), nil}
	}
	r, query := request{method: op.Method, path: op.Path}, url.Values{}
	if op.Keyed {
		r.header = withKey
	}
	if op.Method == http.MethodPost {
		r.body = args
		return r
	}
	for name, value := range args {
		if wildcard := "{" + name + "}"; strings.Contains(r.path, wildcard) {
			r.path = strings.Replace(r.path, wildcard, fmt.Sprint(value), 1)
		} else {
			query.Set(name, fmt.Sprint(value))
		}
	}
	r.path += "?" + query.Encode()
	return r
}

// call times one call. Any refusal is an error, but for one that asks to come back.
func (s *scanner) call(ctx context.Context, op *ops.Operation, p protocol, about subject, into *tally) (err error) {
	args := about.arguments(op)
	if op.Method == http.MethodDelete {
		var rule struct{ ID string }
		added, err := send(ctx, s.url+"/v1/watchlists", `{"address":"`+about.address+`"}`, withKey)
		if err = errors.Join(err, json.Unmarshal(added, &rule)); err != nil {
			return err
		}
		args["id"] = rule.ID
	}
	r := p.request(op, args)
	var body []byte
	if r.body != nil {
		if body, err = json.Marshal(r.body); err != nil {
			return err
		}
	}
	started := time.Now()
	answer, err := sendAs(ctx, r.method, s.url+r.path, string(body), r.header)
	into.timing = append(into.timing, time.Since(started))
	has := func(text string) bool { return bytes.Contains(answer, []byte(text)) }
	switch {
	case errors.Is(err, errNotNow) || has(`"incomplete_reasons":["`):
		into.partial++
	case err != nil:
		return err
	case has(`"error":{`) || has(`"isError":true`):
		return fmt.Errorf("%s: %.300s", op.Name, answer)
	}
	return nil
}
