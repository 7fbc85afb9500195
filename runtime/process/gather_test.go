package process

import (
	"bytes"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
	"time"
)

// The sizes put the end of the answer on every side of the buffer's, whatever the header's length.
func TestEveryAnswerArrivesWholeFromAGatheringServer(t *testing.T) {
	content := make([]byte, 100_000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(content)
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.URL.RawQuery)
		if r.URL.Path == "/sized" {
			w.Header().Set("Content-Length", r.URL.RawQuery)
		}
		piece := max(size, 1)
		if r.URL.Path == "/pieces" {
			piece = 1000
		}
		for at := 0; at < size; at += piece {
			_, _ = w.Write(content[at:min(at+piece, size)])
		}
	}))
	server.Listener = gatherWrites(server.Config, server.Listener)
	server.Start()
	defer server.Close()
	client := server.Client()
	client.Timeout = 10 * time.Second

	sizes := []int{0, 1, 3 * serverBuffer, len(content)}
	for short := range 200 {
		sizes = append(sizes, serverBuffer-short, 2*serverBuffer-short)
	}
	for _, path := range []string{"/sized?", "/chunked?", "/pieces?"} {
		for _, size := range sizes {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+path+strconv.Itoa(size), nil)
			response, err := client.Do(request)
			if err != nil {
				t.Fatal(err)
			}
			body, err := io.ReadAll(response.Body)
			if response.Body.Close(); err != nil || !bytes.Equal(body, content[:size]) {
				t.Fatalf("%s%d gave %d bytes: %v", path, size, len(body), err)
			}
		}
	}
}
