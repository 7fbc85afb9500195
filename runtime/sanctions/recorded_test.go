package sanctions

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const (
	wholeXML = "ofac/sdn_advanced-2025-11-19.xml.bz2"
	cutXML   = "ofac/sdn_advanced-2025-11-19-cut.xml.gz"
)

var counts2025 = [3]int{81, 108, 1}

func publicLists(t *testing.T, pattern string) *List {
	t.Helper()
	paths, _ := filepath.Glob(recorded.Path(t, pattern))
	var entries []Entry
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		part, err := parse(bytes.NewReader(data))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		entries = append(entries, part.Entries...)
	}
	return NewList(entries)
}

func missing(from, in *List) (n int) {
	for _, a := range from.Addresses(chain.EVM) {
		if _, ok := in.Lookup(a); !ok {
			n++
		}
	}
	return n
}

func TestRecordedPublicLists(t *testing.T) {
	official := mustParse(t, recorded.Open(t, cutXML))
	for _, ext := range []string{"txt", "json"} {
		old, current := publicLists(t, "ofac/lists-2024-09-27/*."+ext), publicLists(t, "ofac/lists-2025-11-19/*."+ext)
		if counts(old) != [3]int{156, 18, 0} || counts(current) != counts2025 {
			t.Errorf("%s: counts %v and %v", ext, counts(old), counts(current))
		}
		if removed, added := missing(old, current), missing(current, old); removed != 90 || added != 15 {
			t.Errorf("%s: %d removed and %d added, want 90 and 15", ext, removed, added)
		}
		if !reflect.DeepEqual(current.addresses, official.addresses) {
			t.Errorf("%s: the addresses differ from the official file's", ext)
		}
	}
}

// The CSV is another project's extraction, so it checks our reading of names. It puts last names in capitals.
func TestRecordedNames(t *testing.T) {
	official := mustParse(t, strings.NewReader(zipped("SDN_ADVANCED.XML", string(recorded.Read(t, cutXML)))))
	csv := mustParse(t, recorded.Open(t, "ofac/ethereum-with-names-2026-06.csv"))
	if counts(official) != counts2025 || counts(csv) != [3]int{97, 0, 0} {
		t.Fatalf("counts %v and %v", counts(official), counts(csv))
	}
	for _, a := range official.Addresses(chain.EVM) {
		ours, _ := official.Lookup(a)
		theirs, ok := csv.Lookup(a)
		if !ok || !strings.Contains(strings.ToUpper(ours.Name), strings.ToUpper(theirs.Name)) || len(ours.Programmes) == 0 {
			t.Errorf("%s: we read %q %q, and the CSV has %q", chain.EVM.Format(a), ours.Name, ours.Programmes, theirs.Name)
		}
	}
	e, _ := official.Lookup(address(t, "TA3941uFAvmVibSkQ6fMJXxmaSNovX86mz"))
	if e.Name != "CHEIL CREDIT BANK" || !slices.Equal(e.Programmes, []string{"DPRK4"}) {
		t.Errorf("got %+v", e)
	}
}

// heapWatcher samples the live heap as a file streams through it.
type heapWatcher struct {
	io.Reader
	read, next int
	peak       uint64
}

func (w *heapWatcher) Read(p []byte) (int, error) {
	if w.read >= w.next {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		w.peak, w.next = max(w.peak, stats.HeapAlloc), w.read+16<<20
	}
	n, err := w.Reader.Read(p)
	w.read += n
	return n, err
}

func TestRecordedWholeFile(t *testing.T) {
	file := &heapWatcher{Reader: recorded.Open(t, wholeXML)}
	whole := mustParse(t, file)
	if counts(whole) != counts2025 || !whole.UpdatedAt().Equal(time.Date(2025, 11, 19, 0, 0, 0, 0, time.UTC)) {
		t.Errorf("counts %v, issued %v", counts(whole), whole.UpdatedAt())
	}
	if !reflect.DeepEqual(whole, mustParse(t, recorded.Open(t, cutXML))) {
		t.Error("the whole file and its excerpt give different lists")
	}
	if t.Logf("live heap: %d KiB", file.peak>>10); file.read != 120977559 || file.peak > 16<<20 {
		t.Errorf("read %d bytes with %d on the heap", file.read, file.peak)
	}
}

func BenchmarkWholeFile(b *testing.B) {
	data := recorded.Read(b, wholeXML)
	b.SetBytes(int64(len(data)))
	for b.Loop() {
		if _, err := parse(bytes.NewReader(data)); err != nil {
			b.Fatal(err)
		}
	}
}
