package main

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"strconv"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/front"
	"github.com/scanner-operator/scanner-operator/runtime/index"
	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
	"github.com/scanner-operator/scanner-operator/runtime/process"
)

func serveCommand(log logr.Logger) *cobra.Command {
	var p process.Ports
	var path, dir string
	cmd := &cobra.Command{
		Use: "serve -f FILE", Short: "Run a ScannerInstance's front and index in one process, with no cluster", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return serve(cmd.Context(), log, path, dir, &p) },
	}
	cmd.Flags().StringVarP(&path, "filename", "f", "", "manifest: a ScannerInstance, with its Secrets and ConfigMaps as further documents")
	cobra.CheckErr(cmd.MarkFlagRequired("filename"))
	addDataDir(cmd, &dir)
	p.AddFlags(cmd)
	return cmd
}

func serve(ctx context.Context, log logr.Logger, path, dir string, p *process.Ports) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// The cards name the port, which is known only once it is bound.
	listener, err := p.Listen(ctx)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	indexConfig, frontConfig, err := manifest.Load(data, localURL(listener.Addr()))
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	x, err := index.Open(ctx, indexConfig, dir, log)
	if err != nil {
		return err
	}
	grant := link.Grant{Tenant: "local"}
	for _, n := range frontConfig.Networks {
		grant.Networks = append(grant.Networks, n.Name)
	}
	handler, err := front.New(frontConfig, x.Sole(grant), log)
	if err == nil {
		err = p.Serve(ctx, log, handler, x.Run, x.Collector(), handler.Meter)
	}
	return errors.Join(err, x.Close())
}

func localURL(address net.Addr) string {
	if tcp, ok := address.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		return "http://localhost:" + strconv.Itoa(tcp.Port)
	}
	return "http://" + address.String()
}
