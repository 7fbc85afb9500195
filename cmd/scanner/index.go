package main

import (
	"context"
	"errors"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/index"
	"github.com/scanner-operator/scanner-operator/runtime/process"
)

func indexCommand(log logr.Logger) *cobra.Command {
	var dir string
	cmd := process.PodCommand("index", "Follow the chains, and answer the fronts", func(ctx context.Context, cfg config.Index, p *process.Ports) error {
		x, err := index.Open(ctx, cfg, dir, log)
		if err != nil {
			return err
		}
		return errors.Join(p.Serve(ctx, log, x.Handler(), x.Run, x.Collector()), x.Close())
	})
	addDataDir(cmd, &dir)
	return cmd
}

func addDataDir(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data-dir", "scanner-data", "directory of the index's stores")
}
