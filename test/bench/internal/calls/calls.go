// Package calls measures what a page of 25 transfers costs over each protocol, and what the hop from a front to its
// index adds, beside servers that do nothing else. It runs on Linux, and talks only to loopback.
package calls

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/sim"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

const (
	transfers = 200_000
	pageRows  = 25
	// pageCount is the number of different pages of each kind.
	pageCount = 200
	// The sides take turns in short rounds, so that a change in the machine's load meets them all.
	rounds    = 24
	roundTime = 60 * time.Millisecond
)

// Measure runs the scanner at that path beside the baselines, prints the figures, and gives the targets' rows.
func Measure(ctx context.Context, scanner string, out io.Writer) ([]target.Row, error) {
	program, err := filepath.Abs(scanner)
	if err != nil {
		return nil, err
	}
	s := new(servers)
	if s.dir, err = os.MkdirTemp("", "calls"); err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(s.dir) }()
	workload := sim.Workload{Seed: 11, HubShare: 0.5}.Sized(transfers)
	node := httptest.NewServer(&sim.Node{Workload: workload})
	defer node.Close()
	defer s.stop()
	if err := s.startScanners(ctx, program, node.URL); err != nil {
		return nil, err
	}
	queries, pages, err := s.pickPages(ctx, workload)
	if err != nil {
		return nil, err
	}
	if err := s.startBaselines(ctx, pages); err != nil {
		return nil, err
	}
	c := s.compare(queries, pages)
	if err := s.run(ctx, c.all); err != nil {
		return nil, err
	}
	_, _ = fmt.Fprint(out, "\n| 25 transfers | CPU, µs a call | Median latency, µs |\n|---|---|---|\n")
	for _, one := range c.all {
		_, _ = fmt.Fprintf(out, "| %s | %.0f | %.0f |\n", one.name, mean(one.cpu), median(one.latency))
	}
	return c.rows(), nil
}

// query is the one argument that picks a page.
type query struct{ name, value string }

func (q query) path() string { return "/v1/transfers?" + q.name + "=" + url.QueryEscape(q.value) }

// pickPages gives pageCount pages from all over the feed, and then as many that each are one recipient's.
func (s *servers) pickPages(ctx context.Context, w sim.Workload) (queries []query, pages []json.RawMessage, _ error) {
	read := func(q query) (page ops.TransferPage, answer []byte, err error) {
		if answer, err = get(s.whole.url + q.path()).fetch(ctx); err == nil {
			err = json.Unmarshal(answer, &page)
		}
		return page, answer, err
	}
	for i := uint64(0); len(pages) < 2*pageCount; i++ {
		q := query{"recipient", chain.EVM.Format(w.Address(i - pageCount))}
		if i < pageCount {
			block, _, err := read(query{"block", strconv.FormatUint(w.LastBlock()-i*(transfers/sim.PerBlock/pageCount), 10)})
			if err != nil || block.NextCursor == nil {
				return nil, nil, cmp.Or(err, errors.New("a block's first page has no cursor"))
			}
			q = query{"cursor", *block.NextCursor}
		}
		page, answer, err := read(q)
		switch {
		case err != nil:
			return nil, nil, err
		case len(page.Items) == pageRows:
			queries, pages = append(queries, q), append(pages, answer)
		case i < pageCount || i > 4*pageCount:
			return nil, nil, fmt.Errorf("%s has %d rows", q.path(), len(page.Items))
		}
	}
	return queries, pages, nil
}

func (s *servers) run(ctx context.Context, sides []*side) error {
	for pass := range 1 + rounds {
		for _, one := range sides {
			step := one.round
			if pass == 0 {
				step = one.check // which also warms it
			}
			if one.tenants > 0 {
				if err := s.grant(ctx, one.tenants); err != nil {
					return err
				}
			}
			if err := step(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// pair is a side with its baseline.
type pair struct {
	ours, theirs *side
	atMost       float64
}

type comparison struct {
	all       []*side
	protocols []pair
	// Each of hops is REST through a front, beside the same in one process. trip is what the difference is measured in.
	hops []pair
	trip *side
}

func (s *servers) compare(queries []query, pages []json.RawMessage) *comparison {
	c := new(comparison)
	add := func(name string, first int, build func(n int) request, counted ...server) *side {
		one := &side{name: name, pages: pages[first:][:pageCount]}
		for n := range pageCount {
			one.requests = append(one.requests, build(first+n))
		}
		for _, process := range counted {
			one.pids = append(one.pids, process.Cmd.Process.Pid)
		}
		c.all = append(c.all, one)
		return one
	}
	rest := func(from server) func(int) request {
		return func(n int) request { return get(from.url + queries[n].path()) }
	}
	bare := func(path string) func(int) request {
		return func(n int) request { return get(s.baseline.url + path + strconv.Itoa(n)) }
	}
	arguments := func(n int) string { return fmt.Sprintf(`{%q:%q}`, queries[n].name, queries[n].value) }

	for i, kind := range []string{"the feed", "an address"} {
		first := i * pageCount
		rows := add("bare net/http, "+kind, first, bare("/rows?"), s.baseline)
		overREST := add("REST, "+kind, first, rest(s.whole), s.whole)
		overA2A := add("A2A, "+kind, first, func(n int) request { return sendMessage(s.whole.url, arguments(n)) }, s.whole)
		typed := add("the SDK's typed tool, "+kind, first, func(n int) request { return callTool(s.baseline.url, fmt.Sprintf(`{"page":%d}`, n)) }, s.baseline)
		overMCP := add("MCP, "+kind, first, func(n int) request { return callTool(s.whole.url, arguments(n)) }, s.whole)
		c.protocols = append(c.protocols, pair{overREST, rows, 3}, pair{overA2A, rows, 3}, pair{overMCP, typed, 0.5})
	}
	for i, name := range []string{"one tenant", "two tenants"} {
		split := add("front and index, "+name, 0, rest(s.front), s.front, s.index)
		split.tenants = i + 1
		c.hops = append(c.hops, pair{split, c.protocols[0].ours, 1.5})
	}
	// A round trip has two ends, as the hop has, and this process is the client.
	c.trip = add("a bare round trip, both ends", 0, bare("/bytes?"), s.baseline)
	c.trip.pids = append(c.trip.pids, os.Getpid())
	return c
}

func (c *comparison) rows() (rows []target.Row) {
	for _, p := range c.protocols {
		rows = append(rows, target.Row{
			What: "25 transfers, µs of CPU: " + p.ours.name, Beside: p.theirs.name, Ours: mean(p.ours.cpu), Theirs: mean(p.theirs.cpu), AtMost: p.atMost,
		})
	}
	for _, p := range c.hops {
		const beside = "a bare net/http round trip"
		rows = append(rows, target.Row{
			What: "The hop, µs of latency added: " + p.ours.name, Beside: beside,
			Ours: max(median(p.ours.latency)-median(p.theirs.latency), 0), Theirs: median(c.trip.latency), AtMost: p.atMost,
		}, target.Row{
			What: "The hop, µs of CPU added: " + p.ours.name, Beside: beside,
			Ours: max(mean(p.ours.cpu)-mean(p.theirs.cpu), 0), Theirs: mean(c.trip.cpu), AtMost: p.atMost,
		})
	}
	return rows
}

// sendMessage is the costlier of A2A's two forms.
func sendMessage(base, arguments string) request {
	const body = `{"jsonrpc":"2.0","id":1,"method":"SendMessage","params":{"message":{"messageId":"m","role":"ROLE_USER",` +
		`"parts":[{"data":{"skill":"get-recent-transactions","params":%s}}]}}}`
	return request{http.MethodPost, base + "/a2a", fmt.Appendf(nil, body, arguments), http.Header{"Content-Type": {"application/json"}, "A2a-Version": {"1.0"}}}
}

func callTool(base, arguments string) request {
	const revision = "2026-07-28"
	const body = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"` + toolName + `","arguments":%s,` +
		`"_meta":{"io.modelcontextprotocol/protocolVersion":"` + revision + `","io.modelcontextprotocol/clientCapabilities":{}}}}`
	return request{http.MethodPost, base + "/mcp", fmt.Appendf(nil, body, arguments), http.Header{
		"Content-Type": {"application/json"}, "Accept": {"application/json, text/event-stream"},
		"Mcp-Protocol-Version": {revision}, "Mcp-Method": {"tools/call"}, "Mcp-Name": {toolName},
	}}
}
