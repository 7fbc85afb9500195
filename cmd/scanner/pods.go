package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/index"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
)

// podCommand is a process that the operator starts, with the settings that it wrote.
func podCommand[T any](use, short string, run func(context.Context, T, *ports) error) *cobra.Command {
	var p ports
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
	p.addFlags(cmd)
	return cmd
}

func indexCommand(log logr.Logger) *cobra.Command {
	var dir string
	cmd := podCommand("index", "Follow the chains, and answer the fronts", func(ctx context.Context, cfg config.Index, p *ports) error {
		x, err := index.Open(ctx, cfg, dir, log)
		if err != nil {
			return err
		}
		return errors.Join(p.serve(ctx, log, x.Handler(), x.Run, x.Collector()), x.Close())
	})
	addDataDir(cmd, &dir)
	return cmd
}

func addDataDir(cmd *cobra.Command, dir *string) {
	cmd.Flags().StringVar(dir, "data-dir", "scanner-data", "directory of the index's stores")
}

func frontCommand(log logr.Logger) *cobra.Command {
	return podCommand("front", "Serve REST, A2A, MCP and the cards from an index", func(ctx context.Context, cfg config.Front, p *ports) error {
		client := call.NewClient(cfg.IndexURL, cfg.Credential)
		f, err := front.New(cfg, client, log)
		if err != nil {
			return err
		}
		return p.serve(ctx, log, f, func(ctx context.Context) {
			go shedWhenIdle(ctx)
			f.Share(ctx, client)
		}, f.Meter)
	})
}
