// Command scanner is the runtime: a front, an index, or both in one process.
package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/process"
)

func main() {
	// This comes before signals are caught, since one that had been would be lost with the process's memory.
	if len(os.Args) > 1 && os.Args[1] == "front" {
		process.ExitOn(becomeLeanFront())
	}
	process.Main(rootCommand)
}

// becomeLeanFront replaces the process with the scanner-front beside this executable: the same front in far less
// memory. It returns nil where there is none.
func becomeLeanFront() error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	lean := filepath.Join(filepath.Dir(self), "scanner-front")
	if err := syscall.Exec(lean, os.Args, os.Environ()); !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("starting %s: %w", lean, err)
	}
	return nil
}

func rootCommand(log logr.Logger) *cobra.Command {
	root := &cobra.Command{Use: "scanner", Short: "A stablecoin scanner that answers over REST, A2A and MCP"}
	root.AddCommand(serveCommand(log), indexCommand(log), process.FrontCommand(log), checkCommand(), verifyCommand())
	return root
}
