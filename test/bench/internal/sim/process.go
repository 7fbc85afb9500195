package sim

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"github.com/prometheus/procfs"
)

// Process is a program that the benchmark started.
type Process struct {
	Cmd *exec.Cmd
	Log string
}

// Start runs a program in a folder, which gets its log.
func Start(ctx context.Context, dir string, credential *syscall.Credential, program string, args ...string) (*Process, error) {
	p := &Process{Cmd: exec.CommandContext(ctx, program, args...), Log: filepath.Join(dir, filepath.Base(program)+".log")}
	log, err := os.Create(p.Log)
	if err != nil {
		return nil, err
	}
	p.Cmd.Dir, p.Cmd.Stdout, p.Cmd.Stderr, p.Cmd.SysProcAttr = dir, log, log, &syscall.SysProcAttr{Credential: credential}
	p.Cmd.Cancel = func() error { return p.Cmd.Process.Signal(syscall.SIGINT) }
	return p, errors.Join(p.Cmd.Start(), log.Close())
}

// Stop ends the process, and waits for it.
func (p *Process) Stop() {
	_ = p.Cmd.Cancel()
	_ = p.Cmd.Wait() // it was told to end, so how it does is of no interest
}

// Wait waits for the process to end by itself.
func (p *Process) Wait() error {
	if err := p.Cmd.Wait(); err != nil {
		return errors.Join(err, p.ended())
	}
	return nil
}

func (p *Process) ended() error {
	log, _ := os.ReadFile(p.Log)
	return fmt.Errorf("%s ended: %s", p.Cmd.Path, log[max(len(log)-2000, 0):])
}

// CPU is the seconds used so far by the process and its children, ended or not.
func (p *Process) CPU() (seconds float64) {
	all, _ := procfs.AllProcs()
	for _, proc := range all {
		if s, err := proc.Stat(); err == nil && (s.PID == p.Cmd.Process.Pid || s.PPID == p.Cmd.Process.Pid) {
			seconds += s.CPUTime() + float64(s.CUTime+s.CSTime)/100
		}
	}
	return seconds
}

// PeakMiB is the most resident memory that it has had.
func (p *Process) PeakMiB() float64 {
	proc, _ := procfs.NewProc(p.Cmd.Process.Pid)
	status, _ := proc.NewStatus()
	return float64(status.VmHWM) / (1 << 20)
}

// Await polls until done reports true.
func (p *Process) Await(ctx context.Context, done func() bool) error {
	for !done() {
		if proc, err := procfs.NewProc(p.Cmd.Process.Pid); err != nil || ctx.Err() != nil || isZombie(proc) {
			return p.ended()
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

func isZombie(proc procfs.Proc) bool {
	s, err := proc.Stat()
	return err != nil || s.State == "Z"
}

// FreeAddress gives a port of loopback that nothing listens on.
func FreeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// SizeOf is the bytes of the files under a folder.
func SizeOf(dir string) (size int64, err error) {
	err = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			size += info.Size()
		}
		return err
	})
	return size, err
}
