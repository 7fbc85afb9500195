package main

import (
	"archive/tar"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
)

// writeArchive writes the index as a tarred OCI layout, which containerd, kind and skopeo read.
func writeArchive(output string, tag name.Tag, index v1.ImageIndex) error {
	dir, err := os.MkdirTemp("", "image")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)

	root, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	err = root.AppendIndex(index, layout.WithAnnotations(map[string]string{
		"io.containerd.image.name":          tag.String(),
		"org.opencontainers.image.ref.name": tag.TagStr(),
	}))
	if err != nil {
		return err
	}

	if err := os.MkdirAll(filepath.Dir(output), 0o755); err != nil {
		return err
	}
	file, err := os.Create(output)
	if err != nil {
		return err
	}
	archive := tar.NewWriter(file)
	return errors.Join(addFiles(archive, os.DirFS(dir)), archive.Close(), file.Close())
}

// addFiles differs from tar.Writer.AddFS in leaving out times and owners, which change from build to build.
func addFiles(archive *tar.Writer, files fs.FS) error {
	return fs.WalkDir(files, ".", func(path string, file fs.DirEntry, err error) error {
		if err != nil || file.IsDir() {
			return err
		}
		data, err := fs.ReadFile(files, path)
		if err != nil {
			return err
		}
		return entry{path, 0o644, data}.writeTo(archive)
	})
}

// entry is a file of a tar archive, or a folder if its name ends in a slash.
type entry struct {
	name string
	mode int64
	data []byte
}

func (e entry) writeTo(archive *tar.Writer) error {
	if err := archive.WriteHeader(&tar.Header{Name: e.name, Mode: e.mode, Size: int64(len(e.data))}); err != nil {
		return err
	}
	_, err := archive.Write(e.data)
	return err
}
