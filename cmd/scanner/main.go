// Command scanner is the runtime: a front, an index, or both in one process.
package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/internal/version"
)

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	err := rootCommand(logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, nil))).ExecuteContext(ctx)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "scanner:", err)
		os.Exit(1)
	}
}

func rootCommand(log logr.Logger) *cobra.Command {
	root := &cobra.Command{
		Use: "scanner", Short: "A stablecoin scanner that answers over REST, A2A and MCP", Version: version.Version,
		SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(serveCommand(log), indexCommand(log), frontCommand(log), checkCommand(), verifyCommand())
	return root
}
