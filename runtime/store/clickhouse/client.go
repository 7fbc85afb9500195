package clickhouse

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/delay"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/fair"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	longestQuery     = 10 * time.Minute
	longestStatement = time.Minute
	dialTimeout      = 2 * time.Second
	maxResponse      = 1 << 30
)

// ClickHouse's error codes.
const (
	codeUnknownTable    = 60
	codeUnknownDatabase = 81
	codeTimeout         = 159
	codeMemoryLimit     = 241
	codeThrowIf         = 395
)

// settings go with every request. They overrule a profile that would cut a result short, or let a stale replica answer.
var settings = url.Values{
	// The server holds the response back until the query has ended, so that a late error still sets the status.
	"wait_end_of_query": {"1"}, "buffer_size": {"16777216"},

	"timeout_overflow_mode": {"throw"}, "read_overflow_mode": {"throw"}, "result_overflow_mode": {"throw"}, "set_overflow_mode": {"throw"},
	"group_by_overflow_mode": {"throw"}, "sort_overflow_mode": {"throw"}, "distinct_overflow_mode": {"throw"},
	"empty_result_for_aggregation_by_empty_set": {"0"},

	// Each void lengthens the queries, and voids gather while a replica is away.
	"max_query_size": {"4194304"}, "max_ast_elements": {"1000000"}, "max_expanded_ast_elements": {"2000000"},

	"skip_unavailable_shards": {"0"}, "insert_distributed_sync": {"1"}, "load_balancing": {"random"},
	"max_replica_delay_for_distributed_queries":          {strconv.Itoa(int(maxReplicaDelay.Seconds()))},
	"fallback_to_stale_replicas_for_distributed_queries": {"0"},
}

// client speaks ClickHouse's HTTP interface.
type client struct {
	config.ClickHouse
	http *http.Client
	// turn picks the URL. It moves on with each failure.
	turn atomic.Uint64
}

func newClient(c config.ClickHouse) *client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	// A server may close an idle connection after 3 s, and an insert that meets that costs its batch.
	transport.MaxIdleConnsPerHost, transport.IdleConnTimeout = 32, 2*time.Second
	c.Guard.Confine(transport)
	return &client{ClickHouse: c, http: &http.Client{
		Transport: transport, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// failure is a request that came to nothing. Its text has no URL.
type failure struct {
	// code is ClickHouse's, if it gave one.
	code int
	text string
}

func (f *failure) Error() string { return store.ErrUnavailable.Error() + ": " + f.text }
func (*failure) Unwrap() error   { return store.ErrUnavailable }

func hasCode(err error, code int) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.code == code
}

var exception = regexp.MustCompile(`Code: (\d+)[.,] ?([ -~]{0,240})`)

// refusal describes a response that is no result.
func refusal(body []byte, otherwise string) error {
	found := exception.FindSubmatch(body[max(0, len(body)-64<<10):])
	if found == nil {
		return &failure{text: otherwise}
	}
	code, _ := strconv.Atoi(string(found[1]))
	if code == codeThrowIf {
		return &failure{code, "ClickHouse lacks rows that were published"}
	}
	return &failure{code, fmt.Sprintf("ClickHouse gave error %d: %s", code, found[2])}
}

// unreachable keeps the innermost cause, since the outer ones name the server.
func unreachable(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return &failure{text: "ClickHouse's name does not resolve"}
	}
	for errors.Unwrap(err) != nil {
		err = errors.Unwrap(err)
	}
	return &failure{text: "ClickHouse did not answer: " + err.Error()}
}

// request is a statement, with the rows that it inserts.
type request struct {
	sql      string
	rows     []byte
	settings url.Values
	// limit holds for each try. Without it, longestQuery does.
	limit time.Duration
}

// send makes one try.
func (c *client) send(ctx context.Context, r request) ([]byte, error) {
	defer fair.Idle(ctx)()
	if r.limit == 0 {
		r.limit = longestQuery
	}
	try, cancel := context.WithTimeout(ctx, r.limit)
	defer cancel()
	turn := c.turn.Load()
	body, err := c.post(try, c.URLs[turn%uint64(len(c.URLs))], r)
	if err == nil {
		return body, nil
	}
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	default:
		c.turn.CompareAndSwap(turn, turn+1)
		return nil, err
	}
}

func (c *client) post(ctx context.Context, server string, r request) ([]byte, error) {
	query, content := maps.Clone(settings), r.rows
	maps.Copy(query, r.settings)
	deadline, _ := ctx.Deadline()
	query.Set("max_execution_time", strconv.Itoa(max(int(time.Until(deadline).Seconds()), 0)+2))
	if content == nil {
		content = []byte(r.sql)
	} else {
		query.Set("query", r.sql)
	}
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, server, bytes.NewReader(content))
	if err != nil {
		return nil, &failure{text: "a URL of ClickHouse is malformed"}
	}
	post.URL.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	if post.URL.Path == "" {
		post.URL.Path = "/"
	}
	if c.User != "" {
		post.SetBasicAuth(c.User, c.Password)
	} else if c.Password != "" {
		post.SetBasicAuth("default", c.Password)
	}
	response, err := c.http.Do(post)
	if err != nil {
		return nil, unreachable(err)
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	switch {
	case response.StatusCode != http.StatusOK:
		return nil, refusal(body, fmt.Sprintf("ClickHouse answered with status %d", response.StatusCode))
	case err != nil:
		return nil, unreachable(err)
	case len(body) > maxResponse:
		return nil, &failure{text: "a result is over 1 GiB"}
	case response.ContentLength < 0 && response.ProtoMajor < 2 && len(response.TransferEncoding) == 0:
		return nil, &failure{text: "a response has neither a length nor chunks, so its end cannot be told from a cut"}
	case r.rows != nil && len(body) > 0:
		return nil, refusal(body, "an insert was answered with text")
	}
	return body, nil
}

// retry repeats what fails for want of ClickHouse, so that each URL has its turn, and each replica its chance.
func (c *client) retry(ctx context.Context, do func(again bool) error) error {
	defer fair.Idle(ctx)()
	tries := len(c.URLs) + 1
	if c.Cluster != "" {
		tries += 3
	}
	// What a server said tells more than that another did not answer.
	var said error
	for try := 1; ; try++ {
		err := do(try > 1)
		if !errors.Is(err, store.ErrUnavailable) || hasCode(err, codeTimeout) || hasCode(err, codeMemoryLimit) {
			return err
		}
		if !hasCode(err, 0) {
			said = err
		}
		if try == tries {
			return cmp.Or(said, err)
		}
		if !delay.Sleep(ctx, delay.Backoff(5*time.Millisecond, 100*time.Millisecond, try), nil) {
			return ctx.Err()
		}
	}
}

// query selects columns of a width in bytes, or of anyWidth. The request's SQL is what follows them.
func (c *client) query(ctx context.Context, columns string, width int, r request) (rows []row, err error) {
	r.sql = fmt.Sprintf("SELECT %s, toUInt8(%d) AS row_end %s FORMAT RowBinary", columns, rowEnd, r.sql)
	err = c.retry(ctx, func(again bool) error {
		r := r
		if again {
			r.settings = elsewhere(r.settings)
		}
		body, err := c.send(ctx, r)
		if err == nil {
			rows, err = splitRows(body, width)
		}
		return err
	})
	return rows, err
}

// elsewhere stops a server from preferring its own replica, which may be the one that is behind.
func elsewhere(base url.Values) url.Values {
	all := url.Values{"prefer_localhost_replica": {"0"}}
	maps.Copy(all, base)
	return all
}

// execute runs a statement that may be repeated.
func (c *client) execute(ctx context.Context, sql string) error {
	return c.retry(ctx, func(bool) error {
		_, err := c.send(ctx, request{sql: sql, limit: longestStatement})
		return err
	})
}
