package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path"
	"strings"
	"time"
)

// silence is how long the operator has to ask for nothing to count as done.
const silence = 5 * time.Second

// requests counts by "VERB RESOURCE CODE".
type requests map[string]int

func (r requests) writes() (n int) {
	for request, count := range r {
		if verb, _, _ := strings.Cut(request, " "); verb != "get" && verb != "list" {
			n += count
		}
	}
	return n
}

// created counts the new objects by resource.
func (r requests) created() map[string]int {
	objects := map[string]int{}
	for request, count := range r {
		if words := strings.Fields(request); words[2] == "201" {
			objects[words[1]] += count
		}
	}
	return objects
}

// auditLog follows the API server's record of the operator's requests.
type auditLog struct {
	file *os.File
	// unread is the start of a line that is still being written.
	unread []byte
	latest time.Time
	// reported has the names of the instances whose status was written.
	reported map[string]bool
}

func openAudit(name string) (*auditLog, error) {
	file, err := os.Open(name)
	return &auditLog{file: file, reported: map[string]bool{}}, err
}

// read adds the requests since the last call, other than watches and discovery.
func (a *auditLog) read(into requests) error {
	data, err := io.ReadAll(a.file)
	if err != nil {
		return err
	}
	data = append(a.unread, data...)
	whole := bytes.LastIndexByte(data, '\n') + 1
	a.unread = data[whole:]
	for line := range bytes.Lines(data[:whole]) {
		var event struct {
			Verb           string
			ObjectRef      struct{ Resource, Subresource, Name string }
			ResponseStatus struct{ Code int }
		}
		if err := json.Unmarshal(line, &event); err != nil {
			return fmt.Errorf("read the audit log: %w", err)
		}
		if ref := event.ObjectRef; ref.Resource != "" && event.Verb != "watch" {
			into[fmt.Sprint(event.Verb, " ", path.Join(ref.Resource, ref.Subresource), " ", event.ResponseStatus.Code)]++
			a.latest = time.Now()
			if ref.Resource == "scannerinstances" && ref.Subresource == "status" && event.ResponseStatus.Code == http.StatusOK {
				a.reported[ref.Name] = true
			}
		}
	}
	return nil
}

// untilSilent gives the requests up to a pause in which the operator also used next to no CPU, as it does
// while it fills its cache.
func (a *auditLog) untilSilent(ctx context.Context, o *operator) (requests, error) {
	made, cpu := requests{}, 0.0
	a.latest = time.Now()
	return made, o.await(ctx, "the operator to fall silent", time.Second, func() (bool, error) {
		before := cpu
		if cpu = o.usage().CPUSeconds; cpu-before > 0.025 {
			a.latest = time.Now()
		}
		err := a.read(made)
		return time.Since(a.latest) > silence, err
	})
}
