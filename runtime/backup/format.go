// Package backup copies an index's volume to object storage, and back. Files are stored by their content,
// and most of a ledger's never change, so a backup uploads little more than what is new.
package backup

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"

	"github.com/scanner-operator/scanner-operator/runtime/internal/stored"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

const formatVersion = 1

// manifest is one backup. It is written last, so a backup that was cut short does not exist.
type manifest struct {
	Version int `json:"version"`
	// ID is the time and the volume, so ids sort by time.
	ID string `json:"id"`
	// Origin is the first volume that held the data, before any restore.
	Origin string `json:"origin"`
	Files  []file `json:"files"`
}

type file struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	SHA256   string    `json:"sha256"`
}

const manifests = "backups/"

func manifestName(id string) string { return manifests + id + ".json" }

// objectsOf is a volume's own. No volume deletes another's, so sets that share a place cannot harm each other.
func objectsOf(volume string) string { return "objects/" + volume + "/" }

func newID(now time.Time, volume string) string {
	return now.UTC().Format("20060102T150405.000Z") + "-" + volume
}

func volumeOf(id string) string { return id[strings.LastIndex(id, "-")+1:] }

// listIDs gives every backup in the place, oldest first.
func listIDs(ctx context.Context, objects Objects) ([]string, error) {
	names, err := objects.List(ctx, manifests)
	var ids []string
	for _, name := range names {
		if id, ok := strings.CutSuffix(strings.TrimPrefix(name, manifests), ".json"); ok {
			ids = append(ids, id)
		}
	}
	slices.Sort(ids)
	return ids, err
}

func readManifest(ctx context.Context, objects Objects, id string) (*manifest, error) {
	body, err := objects.Get(ctx, manifestName(id))
	if err != nil {
		return nil, err
	}
	m := new(manifest)
	if err := errors.Join(json.NewDecoder(body).Decode(m), body.Close()); err != nil {
		return nil, fmt.Errorf("backup %s: %w", id, err)
	}
	return m, stored.CheckFormat("backup "+id, m.Version, formatVersion)
}

// record is what a volume remembers of its backups. It is not backed up itself.
type record struct {
	Version int               `json:"version"`
	Volume  string            `json:"volume"`
	Origin  string            `json:"origin"`
	Last    link.BackupStatus `json:"last"`
}

const recordName = "backup.json"

func readRecord(dir string) (*record, error) {
	r := &record{Version: formatVersion, Volume: strings.ToLower(rand.Text()[:10])}
	r.Origin = r.Volume
	data, err := os.ReadFile(filepath.Join(dir, recordName))
	if errors.Is(err, fs.ErrNotExist) {
		return r, nil
	}
	if err == nil {
		err = json.Unmarshal(data, r)
	}
	return r, errors.Join(err, stored.CheckFormat(recordName, r.Version, formatVersion))
}

func (r *record) write(dir string) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return atomic.WriteFile(filepath.Join(dir, recordName), bytes.NewReader(data))
}
