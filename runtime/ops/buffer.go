package ops

import (
	"encoding/json"
	"math/bits"
	"sync"
)

// buffers spares the collector, for which all tenants wait, most of a call's garbage. It has a pool for each power
// of two up to 4 MiB, so that a short answer which its client is slow to read cannot hold a long one's memory.
var buffers [23]sync.Pool

// Allot gives the answer a body of that size, in memory that Release gives back. It holds an earlier
// answer's bytes, so fill all of it.
func (a *Answer) Allot(size int) {
	class := bits.Len(uint(size))
	if class >= len(buffers) {
		a.Body, a.buffer = make([]byte, size), nil
		return
	}
	if a.buffer, _ = buffers[class].Get().(*[]byte); a.buffer == nil {
		a.buffer = new(make([]byte, 1<<class))
	}
	a.Body = (*a.buffer)[:size:size]
}

// Release lets another call have the body's memory, so neither this answer nor a copy may be used or released
// after it. It need not be called.
func (a *Answer) Release() {
	if a.buffer != nil {
		buffers[bits.TrailingZeros(uint(len(*a.buffer)))].Put(a.buffer)
	}
	a.Body, a.buffer = nil, nil
}

func (a *Answer) encode(result any) error {
	if err := json.NewEncoder(bodyWriter{a}).Encode(result); err != nil {
		return err
	}
	a.Body = a.Body[:len(a.Body)-1] // the line break
	return nil
}

// bodyWriter adds to a body. An encoder writes once.
type bodyWriter struct{ *Answer }

func (w bodyWriter) Write(p []byte) (int, error) {
	before := w.Body
	w.Allot(len(before) + len(p))
	return copy(w.Body[copy(w.Body, before):], p), nil
}
