package main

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

// process is a program that the benchmark started.
type process struct {
	cmd *exec.Cmd
	log string
}

func start(ctx context.Context, dir string, credential *syscall.Credential, program string, args ...string) (*process, error) {
	p := &process{cmd: exec.CommandContext(ctx, program, args...), log: filepath.Join(dir, filepath.Base(program)+".log")}
	log, err := os.Create(p.log)
	if err != nil {
		return nil, err
	}
	p.cmd.Dir, p.cmd.Stdout, p.cmd.Stderr, p.cmd.SysProcAttr = dir, log, log, &syscall.SysProcAttr{Credential: credential}
	p.cmd.Cancel = func() error { return p.cmd.Process.Signal(syscall.SIGINT) }
	return p, errors.Join(p.cmd.Start(), log.Close())
}

func (p *process) stop() {
	_ = p.cmd.Cancel()
	_ = p.cmd.Wait() // it was told to end, so how it does is of no interest
}

// cpu is the seconds used so far by the process and its children, ended or not.
func (p *process) cpu() (seconds float64) {
	all, _ := procfs.AllProcs()
	for _, proc := range all {
		if s, err := proc.Stat(); err == nil && (s.PID == p.cmd.Process.Pid || s.PPID == p.cmd.Process.Pid) {
			seconds += s.CPUTime() + float64(s.CUTime+s.CSTime)/100
		}
	}
	return seconds
}

func (p *process) peakMiB() float64 {
	proc, _ := procfs.NewProc(p.cmd.Process.Pid)
	status, _ := proc.NewStatus()
	return float64(status.VmHWM) / (1 << 20)
}

// await polls until done reports true.
func (p *process) await(ctx context.Context, done func() bool) error {
	for !done() {
		if proc, err := procfs.NewProc(p.cmd.Process.Pid); err != nil || ctx.Err() != nil || isZombie(proc) {
			log, _ := os.ReadFile(p.log)
			return fmt.Errorf("%s ended: %s", p.cmd.Path, log[max(len(log)-2000, 0):])
		}
		time.Sleep(20 * time.Millisecond)
	}
	return nil
}

func isZombie(proc procfs.Proc) bool {
	s, err := proc.Stat()
	return err != nil || s.State == "Z"
}

func freeAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func sizeOf(dir string) (size int64, err error) {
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
