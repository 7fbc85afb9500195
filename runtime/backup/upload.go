package backup

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
)

func ownIDs(ctx context.Context, objects Objects, volume string) ([]string, error) {
	ids, err := listIDs(ctx, objects)
	return slices.DeleteFunc(ids, func(id string) bool { return volumeOf(id) != volume }), err
}

// upload stores the files of a folder that the place lacks, and then the manifest that it has filled in.
func upload(ctx context.Context, objects Objects, dir string, m *manifest) error {
	volume := volumeOf(m.ID)
	names, err := objects.List(ctx, objectsOf(volume))
	if err != nil {
		return err
	}
	slices.Sort(names)
	u := uploader{objects: objects, prefix: objectsOf(volume), stored: names, previous: map[string]file{}}
	if ids, err := ownIDs(ctx, objects, volume); err != nil {
		return err
	} else if len(ids) > 0 {
		last, err := readManifest(ctx, objects, ids[len(ids)-1])
		if err != nil {
			return err
		}
		for _, f := range last.Files {
			u.previous[f.Path] = f
		}
	}
	err = fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f, err := u.file(ctx, dir, path)
		m.Files = append(m.Files, f)
		return err
	})
	if err != nil {
		return err
	}
	data, err := json.Marshal(m)
	if err != nil {
		return err
	}
	return objects.Put(ctx, manifestName(m.ID), bytes.NewReader(data), int64(len(data)))
}

type uploader struct {
	objects Objects
	prefix  string
	// stored is sorted.
	stored   []string
	previous map[string]file
}

func (u *uploader) file(ctx context.Context, dir, path string) (file, error) {
	source, err := os.OpenInRoot(dir, path)
	if err != nil {
		return file{}, err
	}
	defer func() { _ = source.Close() }()
	info, err := source.Stat()
	if err != nil {
		return file{}, err
	}
	f := file{Path: path, Size: info.Size(), Modified: info.ModTime().UTC()}
	// A table never changes once it is written, so it need not be read again.
	if old := u.previous[path]; strings.HasSuffix(path, ".sst") && old.Size == f.Size && old.Modified.Equal(f.Modified) {
		f.SHA256 = old.SHA256
	} else if f.SHA256, err = digest(io.Discard, source); err != nil {
		return f, err
	}
	if _, stored := slices.BinarySearch(u.stored, u.prefix+f.SHA256); stored {
		return f, nil
	}
	return f, u.objects.Put(ctx, u.prefix+f.SHA256, io.NewSectionReader(source, 0, f.Size), f.Size)
}

// digest copies, and gives the SHA-256 of what it copied.
func digest(to io.Writer, from io.Reader) (string, error) {
	hash := sha256.New()
	_, err := io.Copy(io.MultiWriter(to, hash), from)
	return hex.EncodeToString(hash.Sum(nil)), err
}

// expire keeps a volume's newest backups, and the objects that they name.
func expire(ctx context.Context, objects Objects, newest string, keep int) error {
	volume := volumeOf(newest)
	ids, err := ownIDs(ctx, objects, volume)
	if err != nil {
		return err
	}
	needed := map[string]bool{}
	for i, id := range ids {
		if i < len(ids)-keep {
			if err := objects.Delete(ctx, manifestName(id)); err != nil {
				return err
			}
			continue
		}
		m, err := readManifest(ctx, objects, id)
		if err != nil {
			return err
		}
		for _, f := range m.Files {
			needed[objectsOf(volume)+f.SHA256] = true
		}
	}
	// A store whose listing trails its writes may not show the newest manifest yet.
	if !slices.Contains(ids, newest) {
		return nil
	}
	names, err := objects.List(ctx, objectsOf(volume))
	for _, name := range names {
		if err == nil && !needed[name] {
			err = objects.Delete(ctx, name)
		}
	}
	return err
}
