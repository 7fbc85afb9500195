package main

import (
	"archive/tar"
	"bytes"
	"encoding/pem"
	"fmt"
	"io"
	"os"
	"path/filepath"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// user is numeric, since the kubelet cannot check runAsNonRoot against a name.
const user = "65532:65532"

// rootsPath is the first place where Go looks for CA roots on Linux.
const rootsPath = "etc/ssl/certs/ca-certificates.crt"

// platform is one architecture's binaries, the entrypoint first.
type platform struct {
	arch  string
	paths []string
}

// buildIndex makes one image for each platform. It reads no clock, so the same binaries give the same digest.
func buildIndex(version string, builds []platform) (v1.ImageIndex, error) {
	base, err := baseLayer()
	if err != nil {
		return nil, err
	}
	var index v1.ImageIndex = empty.Index
	for _, b := range builds {
		image, err := buildImage(version, base, b)
		if err != nil {
			return nil, fmt.Errorf("building for %s: %w", b.arch, err)
		}
		index = mutate.AppendManifests(index, mutate.IndexAddendum{
			Add:        image,
			Descriptor: v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: b.arch}},
		})
	}
	return index, nil
}

func buildImage(version string, base v1.Layer, b platform) (v1.Image, error) {
	var binaries []entry
	for _, path := range b.paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		binaries = append(binaries, entry{filepath.Base(path), 0o755, data})
	}
	program := filepath.Base(b.paths[0])
	top, err := newLayer(binaries...)
	if err != nil {
		return nil, err
	}
	image := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	image, err = mutate.ConfigFile(image, &v1.ConfigFile{
		OS:           "linux",
		Architecture: b.arch,
		RootFS:       v1.RootFS{Type: "layers"},
		Config: v1.Config{
			User:       user,
			Entrypoint: []string{"/" + program},
			Labels: map[string]string{
				"org.opencontainers.image.title":    program,
				"org.opencontainers.image.version":  version,
				"org.opencontainers.image.licenses": "Apache-2.0",
				"org.opencontainers.image.source":   "https://github.com/scanner-operator/scanner-operator",
			},
		},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, base, top)
}

// baseLayer holds all that a static Go program expects of its system.
func baseLayer() (v1.Layer, error) {
	return newLayer(
		entry{"etc/", 0o755, nil},
		entry{"etc/passwd", 0o644, []byte("nonroot:x:" + user + "::/:/sbin/nologin\n")},
		entry{"etc/ssl/", 0o755, nil},
		entry{"etc/ssl/certs/", 0o755, nil},
		entry{rootsPath, 0o644, caRoots()},
		entry{"tmp/", 0o1777, nil},
	)
}

// caRoots is Mozilla's set as go.mod pins it. The build host's own file may hold private authorities.
func caRoots() []byte {
	var roots []byte
	for root := range bundle.Roots() {
		// PEM cannot say "distrusted after this date", so such a root would be trusted too far.
		if root.Constraint == nil {
			roots = append(roots, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return roots
}

func newLayer(entries ...entry) (v1.Layer, error) {
	var layer bytes.Buffer
	archive := tar.NewWriter(&layer)
	for _, e := range entries {
		if err := e.writeTo(archive); err != nil {
			return nil, err
		}
	}
	if err := archive.Close(); err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(layer.Bytes())), nil }
	return tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
}
