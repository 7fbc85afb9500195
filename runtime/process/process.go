// Package process is what the runtime's executables share: their start, their ports, and the front's command.
package process

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/internal/version"
)

// Main runs a command until it ends or the process is told to.
func Main(command func(logr.Logger) *cobra.Command) {
	root := command(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil)))
	root.Version, root.SilenceUsage, root.SilenceErrors = version.Version, true, true
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := root.ExecuteContext(ctx)
	stop()
	ExitOn(err)
}

// ExitOn prints an error, if there is one, and exits with 1.
func ExitOn(err error) {
	if err != nil {
		fmt.Fprintln(os.Stderr, "scanner:", err)
		os.Exit(1)
	}
}

// PodCommand is a process that the operator starts, with the settings that it wrote.
func PodCommand[T any](use, short string, run func(context.Context, T, *Ports) error) *cobra.Command {
	var p Ports
	var path string
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		var cfg T
		if err := json.Unmarshal(data, &cfg); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		return run(cmd.Context(), cfg, &p)
	}}
	cmd.Flags().StringVar(&path, "config", "", "file of settings, as the operator writes it")
	cobra.CheckErr(cmd.MarkFlagRequired("config"))
	p.AddFlags(cmd)
	return cmd
}
