package main

import (
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"syscall"

	"github.com/prometheus/procfs"
)

// unmapProgram takes the program's code and constants out of the resident set. They stay in the page cache,
// and a page that is needed again comes back with a minor fault.
func unmapProgram() error {
	// A dynamic loader writes relocations into pages that then look read-only, and those would be lost.
	build, ok := debug.ReadBuildInfo()
	if !ok || !slices.Contains(build.Settings, debug.BuildSetting{Key: "-buildmode", Value: "exe"}) ||
		!slices.Contains(build.Settings, debug.BuildSetting{Key: "CGO_ENABLED", Value: "0"}) {
		return nil
	}
	program, programErr := os.Executable()
	self, selfErr := procfs.Self()
	if err := errors.Join(programErr, selfErr); err != nil {
		return err
	}
	mappings, err := self.ProcMaps()
	for _, m := range mappings {
		if m.Pathname != program || m.Perms.Write {
			continue
		}
		if _, _, errno := syscall.Syscall(syscall.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, syscall.MADV_DONTNEED); errno != 0 {
			return errno
		}
	}
	return err
}
