package calls

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"time"
)

// request is one call, ready to be sent any number of times.
type request struct {
	method, url string
	body        []byte
	header      http.Header
}

func get(url string) request { return request{method: http.MethodGet, url: url} }

func (r request) send(ctx context.Context, into io.Writer) (size int64, err error) {
	req, err := http.NewRequestWithContext(ctx, r.method, r.url, bytes.NewReader(r.body))
	if err != nil {
		return 0, err
	}
	maps.Copy(req.Header, r.header)
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return 0, err
	}
	size, err = io.Copy(into, response.Body)
	if err = errors.Join(err, response.Body.Close()); err == nil && response.StatusCode >= http.StatusMultipleChoices {
		err = fmt.Errorf("%s: %s", r.url, response.Status)
	}
	return size, err
}

func (r request) fetch(ctx context.Context) ([]byte, error) {
	var answer bytes.Buffer
	_, err := r.send(ctx, &answer)
	return answer.Bytes(), err
}

// side is one way to get a list of pages, and what that has cost.
type side struct {
	name string
	// pids are the processes whose CPU counts.
	pids []int
	// tenants is the number of grants that the index has meanwhile, where it takes part.
	tenants  int
	requests []request
	pages    []json.RawMessage

	next int
	// cpu and latency are in microseconds, with one figure for each round: its mean and its median.
	cpu, latency []float64
}

// check compares every answer with its page.
func (s *side) check(ctx context.Context) error {
	for i, r := range s.requests {
		answer, err := r.fetch(ctx)
		if err != nil {
			return err
		}
		var got, want any
		if errors.Join(json.Unmarshal(unwrap(answer), &got), json.Unmarshal(s.pages[i], &want)) != nil || !reflect.DeepEqual(got, want) {
			return fmt.Errorf("%s: page %d is %.300s, and should be %.300s", s.name, i, answer, s.pages[i])
		}
	}
	return nil
}

// unwrap takes an operation's answer out of any protocol's.
func unwrap(answer []byte) []byte {
	var envelope struct {
		Result struct {
			StructuredContent json.RawMessage
			Message           struct {
				Parts []struct{ Data json.RawMessage }
			}
		}
	}
	_ = json.Unmarshal(bytes.TrimPrefix(answer, []byte("event: message\ndata: ")), &envelope) // what is left whole fails the comparison
	if content := envelope.Result.StructuredContent; content != nil {
		return content
	}
	if parts := envelope.Result.Message.Parts; len(parts) > 0 {
		return parts[0].Data
	}
	return answer
}

// round sends requests one after another, for a while.
func (s *side) round(ctx context.Context) error {
	before, err := cpuOf(s.pids)
	if err != nil {
		return err
	}
	var took []float64
	for began := time.Now(); time.Since(began) < roundTime; s.next = (s.next + 1) % len(s.requests) {
		sent := time.Now()
		size, err := s.requests[s.next].send(ctx, io.Discard)
		if err != nil {
			return err
		}
		// A2A and MCP refuse with status 200.
		if size < int64(len(s.pages[s.next])) {
			return fmt.Errorf("%s: page %d has only %d bytes", s.name, s.next, size)
		}
		took = append(took, micros(time.Since(sent)))
	}
	after, err := cpuOf(s.pids)
	s.cpu, s.latency = append(s.cpu, micros(after-before)/float64(len(took))), append(s.latency, median(took))
	return err
}

func micros(d time.Duration) float64 { return d.Seconds() * 1e6 }

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// mean is for CPU, where a median would leave out the rounds that collected garbage.
func mean(values []float64) (sum float64) {
	for _, v := range values {
		sum += v
	}
	return sum / float64(len(values))
}
