package lists

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/natefinch/atomic"

	"github.com/scanner-operator/scanner-operator/runtime/config"
)

// formatVersion rises when an older release would misread the saved copy.
const formatVersion = 1

// savedCopy is the file that carries the last good list across a restart.
type savedCopy[E any] struct {
	Version int `json:"version"`
	// Sources is a fingerprint, since URLs may hold keys.
	Sources   string        `json:"sources"`
	LoadedAt  time.Time     `json:"loadedAt"`
	UpdatedAt time.Time     `json:"updatedAt"`
	Files     []Part[E]     `json:"files,omitempty"`
	Downloads []download[E] `json:"downloads,omitempty"`
}

func (s savedCopy[E]) parts() []Part[E] {
	parts := slices.Clone(s.Files)
	for _, d := range s.Downloads {
		parts = append(parts, d.Part)
	}
	return parts
}

func (s savedCopy[E]) write(path string) error {
	data, err := json.Marshal(s)
	if err == nil {
		err = atomic.WriteFile(path, bytes.NewReader(data))
	}
	if err != nil {
		return fmt.Errorf("the list is in use, but could not be saved for a restart: %w", err)
	}
	return nil
}

func fingerprint(sources config.Lists) string {
	sources.Refresh, sources.Guard = 0, nil
	h := sha256.New()
	_ = json.NewEncoder(h).Encode(sources) // neither the hash nor the type can fail
	return hex.EncodeToString(h.Sum(nil))
}

func (k *Keeper[E, L]) restore() error {
	if err := os.MkdirAll(filepath.Dir(k.path), 0o750); err != nil {
		return err
	}
	data, err := os.ReadFile(k.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	// The version is read alone, because the rest of a newer format may not decode.
	var head struct{ Version int }
	if json.Unmarshal(data, &head) == nil && head.Version > formatVersion {
		return fmt.Errorf("%s has format %d and this release reads up to %d; run a newer release, or delete the file",
			k.path, head.Version, formatVersion)
	}
	if err := k.resume(data); err != nil {
		// The sources still have the list, so this is no reason to stay down.
		k.log.Error(err, "Ignoring the damaged saved copy", "path", k.path)
	}
	return nil
}

func (k *Keeper[E, L]) resume(data []byte) error {
	var saved savedCopy[E]
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	v, err := k.adopt(saved.parts(), saved.UpdatedAt)
	if err != nil {
		return err
	}
	v.loadedAt = saved.LoadedAt
	if v.foreign = saved.Sources != fingerprint(k.sources); v.foreign {
		v.problem = "the saved copy came from other sources, and those now configured have not loaded yet"
	} else {
		copy(k.downloads, saved.Downloads)
	}
	k.view.Store(v)
	return nil
}
