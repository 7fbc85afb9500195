package plugin

import (
	"cmp"
	"context"
	"encoding/json"

	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

type connectOptions struct {
	key     string
	port    uint16
	showKey bool
}

// mcpServer is an entry of the mcpServers object that MCP clients are configured with.
type mcpServer struct {
	Type    string            `json:"type"`
	URL     string            `json:"url"`
	Headers map[string]string `json:"headers,omitempty"`
}

func (s *session) connectCommand() *cobra.Command {
	var o connectOptions
	cmd := &cobra.Command{
		Use: "connect [NAME]", Short: "Forward a local port to an instance, and print settings for an MCP client", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.connect(cmd.Context(), args, o) },
	}
	addKeyFlag(cmd, &o.key)
	cmd.Flags().Uint16Var(&o.port, "port", 8080, "Local port; 0 picks a free one")
	cmd.Flags().BoolVar(&o.showKey, "show-key", false, "Put the key itself in the settings, and not ${"+keyVariable+"}")
	return cmd
}

func (s *session) connect(ctx context.Context, args []string, o connectOptions) error {
	c, instance, err := s.findInstance(ctx, args)
	if err != nil {
		return err
	}
	server := mcpServer{Type: "http"}
	var key string
	if o.showKey {
		if key, err = c.keyFor(ctx, instance, o.key); err != nil {
			return err
		}
	} else if instance.Spec.Access == v1alpha1.AccessKeyRequired || givenKey(o.key) != "" {
		key = "${" + keyVariable + "}"
	}
	if key != "" {
		server.Headers = map[string]string{"Authorization": "Bearer " + key}
	}
	url, err := s.tunnel(ctx, c, instance, o.port)
	if err != nil {
		return err
	}
	s.note("Forwarding %s to ScannerInstance %q until interrupted. Its manual is at %[1]s/agents.md.", url, instance.Name)

	if server.URL = url + "/mcp"; *cmp.Or(instance.Spec.MCP.Enabled, new(true)) {
		encoder := json.NewEncoder(s.Out)
		encoder.SetIndent("", "  ")
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(map[string]any{"mcpServers": map[string]mcpServer{instance.Name: server}}); err != nil {
			return err
		}
	} else {
		s.note("There are no MCP settings, since spec.mcp.enabled is false.")
	}
	<-ctx.Done()
	return nil
}
