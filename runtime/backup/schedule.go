package backup

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/go-logr/logr"

	"github.com/scanner-operator/scanner-operator/runtime/egress"
	"github.com/scanner-operator/scanner-operator/runtime/link"
)

// Options is what a Schedule works with.
type Options struct {
	Objects Objects
	// Dir is the volume, and Checkpoint makes a consistent copy of it in a new folder, from hard links.
	Dir        string
	Checkpoint func(into string) error
	Every      time.Duration
	Keep       int
	Log        logr.Logger
}

// Schedule takes backups on time and on request, one at a time.
type Schedule struct {
	Options
	wake chan struct{}

	mu      sync.Mutex
	record  record
	request string
}

// retryAfter is the wait after a failed backup.
const retryAfter = 5 * time.Minute

const checkpointFolder = "checkpoint"

// Open reads what the volume remembers of its backups.
func Open(o Options) (*Schedule, error) {
	r, err := readRecord(o.Dir)
	if err != nil {
		return nil, err
	}
	s := &Schedule{Options: o, record: *r, request: r.Last.Request, wake: make(chan struct{}, 1)}
	// The links of a checkpoint that a crash left would keep pruned tables on the disk.
	return s, errors.Join(os.RemoveAll(filepath.Join(o.Dir, checkpointFolder)), r.write(o.Dir))
}

// Status tells how the last backup went.
func (s *Schedule) Status() link.BackupStatus {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.record.Last
}

// Request asks for a backup that starts from now on, unless the same request was made before.
func (s *Schedule) Request(request string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.request = request
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Run works until the context ends.
func (s *Schedule) Run(ctx context.Context) {
	due := s.Status().Time.Add(s.Every)
	if s.Status().Problem != "" {
		due = time.Now() // the settings may have been mended
	}
	for ctx.Err() == nil {
		s.mu.Lock()
		r, request := s.record, s.request
		s.mu.Unlock()
		if request == r.Last.Request && time.Now().Before(due) {
			select {
			case <-ctx.Done():
			case <-s.wake:
			case <-time.After(time.Until(due)):
			}
			continue
		}
		r.Last.Request, r.Last.Problem, due = request, "", time.Now().Add(s.Every)
		if err := s.backUp(ctx, &r); ctx.Err() != nil {
			return
		} else if err != nil {
			s.Log.Error(err, "backup failed")
			r.Last.Problem, due = cmp.Or(egress.Refusal(err), err).Error(), time.Now().Add(min(retryAfter, s.Every))
		}
		if err := r.write(s.Dir); err != nil {
			s.Log.Error(err, "recording the backup")
		}
		s.mu.Lock()
		s.record = r
		s.mu.Unlock()
	}
}

func (s *Schedule) backUp(ctx context.Context, r *record) (err error) {
	copied, started := filepath.Join(s.Dir, checkpointFolder), time.Now()
	defer func() { err = errors.Join(err, os.RemoveAll(copied)) }()
	if err := s.Checkpoint(copied); err != nil {
		return err
	}
	m := &manifest{Version: formatVersion, ID: newID(started, r.Volume), Origin: r.Origin}
	if err := upload(ctx, s.Objects, copied, m); err != nil {
		return err
	}
	r.Last.ID, r.Last.Time = m.ID, started.UTC().Truncate(time.Second)
	s.Log.Info("backed up", "id", m.ID, "files", len(m.Files), "took", time.Since(started).String())
	return expire(ctx, s.Objects, m.ID, s.Keep)
}
