// Package recorded gives tests the recordings of real chains and lists, which are kept outside the
// repository and read in place.
package recorded

import (
	"compress/bzip2"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"testing"
)

// Env is the variable that names the folder whose data/ holds the recordings.
const Env = "SCANNER_SHARED"

// Dir returns the folder that Env names, and skips the test if it is unset.
func Dir(t testing.TB) string {
	t.Helper()
	dir := os.Getenv(Env)
	if dir == "" {
		t.Skipf("needs recorded data: set %s to the folder that holds data/", Env)
	}
	return dir
}

// Path locates a recording by its name under data/, such as "tron/txinfo-swap.json".
func Path(t testing.TB, name string) string {
	t.Helper()
	return filepath.Join(Dir(t), "data", filepath.FromSlash(name))
}

// Open streams a recording, unpacked, until the test ends.
func Open(t testing.TB, name string) io.Reader {
	t.Helper()
	r, err := Unpack(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// Read returns a whole recording, unpacked.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	data, err := io.ReadAll(Open(t, name))
	if err != nil {
		t.Fatalf("%s: %v", name, err)
	}
	return data
}

// Unpack opens a file, and unpacks it if its name ends in .gz or .bz2.
func Unpack(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	var r io.Reader = file
	switch filepath.Ext(path) {
	case ".bz2":
		r = bzip2.NewReader(file)
	case ".gz":
		if r, err = gzip.NewReader(file); err != nil {
			_ = file.Close()
			return nil, &os.PathError{Op: "unpack", Path: path, Err: err}
		}
	}
	return struct {
		io.Reader
		io.Closer
	}{r, file}, nil
}
