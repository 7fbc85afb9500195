package backup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

const downloadsAtOnce = 4

// Restore fills a volume from a backup, or from the newest if id is empty, and returns its id. The folder named
// last is moved into place last, so a volume that has it is whole. After a stop it goes on where it was.
func Restore(ctx context.Context, objects Objects, id, dir, last string) (string, error) {
	m, err := pick(ctx, objects, id)
	if err != nil {
		return "", err
	}
	staging := filepath.Join(dir, "restore")
	staged := filepath.Join(staging, filepath.Base(m.ID))
	group, downloading := errgroup.WithContext(ctx)
	group.SetLimit(downloadsAtOnce)
	folders := map[string]bool{}
	for _, f := range m.Files {
		if !filepath.IsLocal(f.Path) {
			return "", errors.Join(fmt.Errorf("backup %s names the path %q, which is outside the volume", m.ID, f.Path), group.Wait())
		}
		folder, _, _ := strings.Cut(f.Path, "/")
		folders[folder] = true
		group.Go(func() error { return download(downloading, objects, objectsOf(volumeOf(m.ID))+f.SHA256, f, staged) })
	}
	if err := group.Wait(); err != nil {
		return "", fmt.Errorf("backup %s: %w", m.ID, err)
	}
	r, err := readRecord(dir)
	if err != nil {
		return "", err
	}
	r.Origin = m.Origin
	err = r.write(dir)
	delete(folders, last)
	for _, folder := range append(slices.Collect(maps.Keys(folders)), last) {
		if err == nil {
			err = errors.Join(os.RemoveAll(filepath.Join(dir, folder)), os.Rename(filepath.Join(staged, folder), filepath.Join(dir, folder)))
		}
	}
	if err != nil {
		return "", err
	}
	return m.ID, os.RemoveAll(staging)
}

// pick refuses to guess between unrelated volumes' backups: the newest may be of a set that was made anew, empty.
func pick(ctx context.Context, objects Objects, id string) (*manifest, error) {
	ids, err := listIDs(ctx, objects)
	switch {
	case err != nil:
		return nil, err
	case len(ids) == 0:
		return nil, errors.New("there is no backup at that URL")
	case id != "" && !slices.Contains(ids, id):
		return nil, fmt.Errorf("there is no backup %q; the newest are %s", id, strings.Join(ids[max(len(ids)-5, 0):], ", "))
	case id != "":
		return readManifest(ctx, objects, id)
	}
	var newest *manifest
	seen := map[string]bool{}
	for _, id := range slices.Backward(ids) {
		if seen[volumeOf(id)] {
			continue
		}
		seen[volumeOf(id)] = true
		m, err := readManifest(ctx, objects, id)
		if err != nil {
			return nil, err
		}
		if newest = cmp.Or(newest, m); m.Origin != newest.Origin {
			return nil, fmt.Errorf("unrelated volumes have backups at that URL, such as %s and %s; name one as restore.id", newest.ID, m.ID)
		}
	}
	return newest, nil
}

// download writes a file under its name only once it is whole and right, so one that exists is done.
func download(ctx context.Context, objects Objects, name string, f file, dir string) error {
	path := filepath.Join(dir, f.Path)
	if _, err := os.Stat(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o770); err != nil {
		return err
	}
	body, err := objects.Get(ctx, name)
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	partial, err := os.Create(path + ".partial")
	if err != nil {
		return err
	}
	sum, err := digest(partial, body)
	if err = errors.Join(err, partial.Sync(), partial.Close()); err != nil {
		return fmt.Errorf("%s: %w", f.Path, err)
	}
	if sum != f.SHA256 {
		return fmt.Errorf("%s is damaged: its checksum is wrong", f.Path)
	}
	return os.Rename(partial.Name(), path)
}
