package main

import (
	"archive/tar"
	"bytes"
	"crypto/x509"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

const reference = "registry.example/team/scanner:1.2.3"

var (
	architectures = []string{"amd64", "arm64"}
	programs      = []string{"scanner", "scanner-front"}
)

func TestArchiveHoldsARunnableImageForEachArchitecture(t *testing.T) {
	dir := t.TempDir()
	for name, file := range untar(t, bytes.NewReader(build(t))) {
		write(t, filepath.Join(dir, name), file.data)
	}
	root := must(layout.ImageIndexFromPath(dir))
	named := must(root.IndexManifest()).Manifests[0]
	if got := named.Annotations["io.containerd.image.name"]; got != reference {
		t.Errorf("containerd would name the image %q, want %q", got, reference)
	}
	index := must(root.ImageIndex(named.Digest))
	if err := validate.Index(index); err != nil {
		t.Fatal(err)
	}

	var found []string
	for _, manifest := range must(index.IndexManifest()).Manifests {
		found = append(found, manifest.Platform.Architecture)
		checkImage(t, must(index.Image(manifest.Digest)), manifest.Platform.Architecture)
	}
	if !slices.Equal(found, architectures) {
		t.Errorf("architectures = %v, want %v", found, architectures)
	}
}

func checkImage(t *testing.T, image v1.Image, arch string) {
	t.Helper()
	config := must(image.ConfigFile()).Config
	if config.User != "65532:65532" || !slices.Equal(config.Entrypoint, []string{"/scanner"}) {
		t.Errorf("%s: runs %v as %q", arch, config.Entrypoint, config.User)
	}
	files := untar(t, mutate.Extract(image))
	for _, name := range programs {
		if program := files[name]; string(program.data) != arch+name || program.mode != 0o755 {
			t.Errorf("%s: /%s holds %q with mode %o", arch, name, program.data, program.mode)
		}
	}
	if !x509.NewCertPool().AppendCertsFromPEM(files[rootsPath].data) {
		t.Errorf("%s: no CA roots", arch)
	}
}

func TestSameBinariesGiveSameArchive(t *testing.T) {
	if first, second := build(t), build(t); !bytes.Equal(first, second) {
		t.Error("two builds differ")
	}
}

func TestBadArgumentsAreNamed(t *testing.T) {
	for _, c := range []struct{ reference, binary, want string }{
		{"registry.example/untagged", "amd64=scanner", "-name"},
		{reference, "scanner", "ARCH=BINARY"},
		{reference, "amd64=missing", "missing"},
	} {
		err := run(c.reference, filepath.Join(t.TempDir(), "image.tar"), []string{c.binary})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: error = %v, want one that names %s", c.reference, c.binary, err, c.want)
		}
	}
}

// build returns the archive of programs whose bytes are their architecture and name.
func build(t *testing.T) []byte {
	t.Helper()
	dir := t.TempDir()
	var args []string
	for _, arch := range architectures {
		for _, name := range programs {
			path := filepath.Join(dir, arch, name)
			write(t, path, []byte(arch+name))
			args = append(args, arch+"="+path)
		}
	}
	output := filepath.Join(dir, "image.tar")
	if err := run(reference, output, args); err != nil {
		t.Fatal(err)
	}
	return must(os.ReadFile(output))
}

func untar(t *testing.T, r io.Reader) map[string]entry {
	t.Helper()
	files := map[string]entry{}
	for archive := tar.NewReader(r); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		}
		if err != nil {
			t.Fatal(err)
		}
		files[header.Name] = entry{header.Name, header.Mode, must(io.ReadAll(archive))}
	}
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
