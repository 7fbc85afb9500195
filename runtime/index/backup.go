package index

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"

	"github.com/scanner-operator/scanner-operator/runtime/backup"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/egress"
)

// The folders of the volume. One that has the first is in use.
const (
	tenantsFolder = "tenants"
	ledgerFolder  = "ledger"
	listsFolder   = "lists"
)

// restore fills the volume if the spec asks for that and it has never been used.
func (x *Index) restore(ctx context.Context, cfg *config.Restore) (bool, error) {
	if _, err := os.Stat(filepath.Join(x.dir, tenantsFolder)); cfg == nil || !errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	objects, err := backup.Bucket(cfg.Bucket)
	if err != nil {
		return false, err
	}
	id, err := backup.Restore(ctx, objects, cfg.ID, x.dir, tenantsFolder)
	if err == nil {
		x.log.Info("restored", "id", id)
	}
	return err == nil, cmp.Or(egress.Refusal(err), err)
}

func (x *Index) openBackups(cfg *config.Backup) error {
	if cfg == nil {
		return nil
	}
	objects, err := backup.Bucket(cfg.Bucket)
	if err == nil {
		x.backups, err = backup.Open(backup.Options{
			Objects: objects, Dir: x.dir, Checkpoint: x.checkpoint, Every: cfg.Every, Keep: cfg.Keep, Log: x.log.WithName("backup"),
		})
	}
	return err
}

// checkpoint copies the tenant store first, so that its marks are not ahead of the ledgers.
// It leaves the lists out: a restored index must not call an address clean by a list from the backup's day.
// It leaves the writer's id out too, so that ClickHouse can tell a restored index from the one that was backed up.
func (x *Index) checkpoint(into string) error {
	if err := x.tenants.Checkpoint(filepath.Join(into, tenantsFolder)); err != nil || x.clickHouse != nil {
		return err
	}
	return x.ledgers.Checkpoint(filepath.Join(into, ledgerFolder))
}

func (x *Index) serveBackupRequest(w http.ResponseWriter, r *http.Request) {
	var request string
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, 4<<10)).Decode(&request); err != nil || x.backups == nil {
		http.Error(w, "this takes a JSON string, on an index that has backups", http.StatusBadRequest)
		return
	}
	x.backups.Request(request)
	w.WriteHeader(http.StatusNoContent)
}
