package process

import (
	"context"
	"runtime/debug"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
)

// FrontCommand serves one instance from an index.
func FrontCommand(log logr.Logger) *cobra.Command {
	return PodCommand("front", "Serve REST, A2A, MCP and the cards from an index", func(ctx context.Context, cfg config.Front, p *Ports) error {
		limitCores()
		client := call.NewClient(cfg.IndexURL, cfg.Credential)
		usual := debug.SetGCPercent(startGCPercent)
		f, err := front.New(cfg, client, log)
		debug.SetGCPercent(usual)
		if err != nil {
			return err
		}
		return p.Serve(ctx, log, f, func(ctx context.Context) {
			go shedWhenIdle(ctx)
			f.Share(ctx, client)
		}, f.Meter)
	})
}
