package lists

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// readFiles parses the keys of the ConfigMap, whether it is mounted or inline.
func (k *Keeper[E, L]) readFiles() ([]Part[E], error) {
	var parts []Part[E]
	read := func(key string, r io.Reader) error {
		part, err := k.kind.read(r, key)
		if err == nil {
			parts = append(parts, part)
			return nil
		}
		if line, ok := errors.AsType[*LineError](err); ok && line.Value != "" {
			return fmt.Errorf("ConfigMap key %s: %w (found %.60q)", key, err, line.Value)
		}
		return fmt.Errorf("ConfigMap key %s: %w", key, err)
	}
	for _, key := range slices.Sorted(maps.Keys(k.sources.Inline)) {
		if err := read(key, bytes.NewReader(k.sources.Inline[key])); err != nil {
			return nil, err
		}
	}
	files, err := dirFiles(k.sources.Dir)
	if err != nil {
		return nil, err
	}
	for _, info := range files {
		file, err := os.Open(filepath.Join(k.sources.Dir, info.Name()))
		if err != nil {
			return nil, err
		}
		if err := errors.Join(read(info.Name(), file), file.Close()); err != nil {
			return nil, err
		}
	}
	return parts, nil
}

// dirFiles lists the keys of a mounted ConfigMap, which are links, without the kubelet's own entries.
func dirFiles(dir string) ([]fs.FileInfo, error) {
	if dir == "" {
		return nil, nil
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var files []fs.FileInfo
	for _, entry := range entries {
		if strings.HasPrefix(entry.Name(), "..") {
			continue
		}
		info, err := os.Stat(filepath.Join(dir, entry.Name()))
		if err != nil {
			return nil, err
		}
		if info.Mode().IsRegular() {
			files = append(files, info)
		}
	}
	if len(files) == 0 {
		return nil, errors.New("the ConfigMap is missing or has no keys")
	}
	return files, nil
}

// dirStamp changes whenever the folder's files do.
func dirStamp(dir string) string {
	files, err := dirFiles(dir)
	if err != nil {
		return err.Error()
	}
	var stamp []byte
	for _, info := range files {
		stamp = fmt.Appendln(stamp, info.Name(), info.Size(), info.ModTime().UnixNano())
	}
	return string(stamp)
}
