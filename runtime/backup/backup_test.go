package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"
)

// memory is a place for backups. The S3 client is tested against a real server, in test/e2e.
type memory struct {
	mu      sync.Mutex
	objects map[string][]byte
	puts    int
	// failAt makes that Put fail.
	failAt int
}

func (m *memory) Put(_ context.Context, name string, body io.Reader, _ int64) error {
	data, err := io.ReadAll(body)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.puts++; m.puts == m.failAt {
		return errors.New("the connection broke")
	}
	m.objects[name] = data
	return err
}

func (m *memory) Get(_ context.Context, name string) (io.ReadCloser, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.objects[name] == nil {
		return nil, fs.ErrNotExist
	}
	return io.NopCloser(bytes.NewReader(m.objects[name])), nil
}

func (m *memory) List(_ context.Context, prefix string) ([]string, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.DeleteFunc(slices.Sorted(maps.Keys(m.objects)), func(name string) bool { return !strings.HasPrefix(name, prefix) }), nil
}

func (m *memory) Delete(_ context.Context, name string) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, name)
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// volume is a folder whose checkpoint is the files given.
type volume struct {
	*testing.T
	*Schedule
	files fstest.MapFS
}

func newVolume(t *testing.T, place *memory, dir string) *volume {
	t.Helper()
	v := &volume{T: t, files: fstest.MapFS{"ledger/1.sst": {Data: []byte("rows")}}}
	var err error
	v.Schedule, err = Open(Options{Objects: place, Dir: dir, Every: time.Hour, Keep: 2, Checkpoint: func(into string) error { return os.CopyFS(into, v.files) }})
	must(t, err)
	return v
}

func (v *volume) backUpWith(rules string) (string, error) {
	time.Sleep(2 * time.Millisecond) // ids are of milliseconds
	v.files["tenants/log"] = &fstest.MapFile{Data: []byte(rules)}
	err := v.backUp(v.Context(), &v.record)
	return v.record.Last.ID, err
}

func (v *volume) mustBackUp(rules string) string {
	v.Helper()
	id, err := v.backUpWith(rules)
	must(v.T, err)
	return id
}

func restored(t *testing.T, place *memory, id string) (dir, rules string, err error) {
	t.Helper()
	dir = t.TempDir()
	if _, err := Restore(t.Context(), place, id, dir, "tenants"); err != nil {
		if _, statErr := os.Stat(filepath.Join(dir, "tenants")); statErr == nil {
			t.Error("a failed restore left a volume that looks whole")
		}
		return dir, "", err
	}
	rows, err := os.ReadFile(filepath.Join(dir, "ledger", "1.sst"))
	if string(rows) != "rows" {
		t.Errorf("the ledger is %q: %v", rows, err)
	}
	data, err := os.ReadFile(filepath.Join(dir, "tenants", "log"))
	return dir, string(data), err
}

func expect(t *testing.T, place *memory, id, want string) {
	t.Helper()
	if _, rules, err := restored(t, place, id); rules != want && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("restoring %q gave %q, %v; want %q", id, rules, err, want)
	}
}

func TestBackupsAreIncrementalAndExpire(t *testing.T) {
	place := &memory{objects: map[string][]byte{}}
	expect(t, place, "", "no backup at that URL")
	v := newVolume(t, place, t.TempDir())
	first, second := v.mustBackUp("one"), v.mustBackUp("two")
	v.mustBackUp("three")
	if place.puts != 3+2+2 || len(place.objects) != 2+3 {
		t.Errorf("%d uploads left %d objects", place.puts, len(place.objects))
	}
	expect(t, place, "", "three")
	expect(t, place, second, "two")
	expect(t, place, first, "there is no backup")
}

func TestABrokenBackupDoesNotCount(t *testing.T) {
	place := &memory{objects: map[string][]byte{}, failAt: 5}
	v := newVolume(t, place, t.TempDir())
	good := v.mustBackUp("one")
	if id, err := v.backUpWith("two"); err == nil || id != good {
		t.Errorf("got %s, %v", id, err)
	}
	expect(t, place, "", "one")
}

func TestVolumesThatShareAPlace(t *testing.T) {
	place := &memory{objects: map[string][]byte{}}
	original := newVolume(t, place, t.TempDir()).mustBackUp("precious")
	dir, _, err := restored(t, place, "")
	must(t, err)
	newVolume(t, place, dir).mustBackUp("restored")
	expect(t, place, "", "restored")

	empty := newVolume(t, place, t.TempDir())
	for range 4 {
		empty.mustBackUp("empty")
	}
	expect(t, place, "", "unrelated volumes")
	expect(t, place, original, "precious")
}

func TestBadBackupsAreRefused(t *testing.T) {
	for want, edit := range map[string][2]string{
		"checksum is wrong":     {"rows", "rats"},
		"run the newer release": {`"version":1`, `"version":2`},
		"outside the volume":    {"ledger/1.sst", "../1.sst"},
	} {
		place := &memory{objects: map[string][]byte{}}
		newVolume(t, place, t.TempDir()).mustBackUp("one")
		for name, data := range place.objects {
			place.objects[name] = bytes.ReplaceAll(data, []byte(edit[0]), []byte(edit[1]))
		}
		expect(t, place, "", want)
	}
}

func TestARequestIsAnsweredOnce(t *testing.T) {
	place, dir := &memory{objects: map[string][]byte{}}, t.TempDir()
	answer := func(request string) string {
		v := newVolume(t, place, dir)
		ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
		var running sync.WaitGroup
		defer running.Wait()
		defer cancel()
		v.Request(request)
		running.Go(func() { v.Schedule.Run(ctx) })
		for time.Sleep(20 * time.Millisecond); v.Status().Request != request; time.Sleep(time.Millisecond) {
			must(t, ctx.Err())
		}
		return v.Status().ID
	}
	if first, again, next := answer("a"), answer("a"), answer("b"); first == "" || again != first || next == first {
		t.Errorf("the backups are %q, %q and %q", first, again, next)
	}
}
