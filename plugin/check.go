package plugin

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/check"
)

func (s *session) checkCommand() *cobra.Command {
	var key, output string
	cmd := &cobra.Command{
		Use: "check [NAME]", Short: "Validate an instance's cards, and call each skill through each interface", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if output != "table" && output != "json" {
				return fmt.Errorf("--output must be table or json, not %q", output)
			}
			c, instance, err := s.findInstance(cmd.Context(), args)
			if err != nil {
				return err
			}
			front, err := s.front(cmd.Context(), c, instance, key)
			if err != nil {
				return err
			}
			report, err := check.Run(cmd.Context(), front.URL, check.Options{Key: front.Key, PublicURL: instance.Status.URL})
			if err != nil {
				return err
			}
			if output == "json" {
				return errors.Join(json.NewEncoder(s.Out).Encode(report), report.Err())
			}
			return errors.Join(report.Print(s.Out), report.Err())
		},
	}
	addKeyFlag(cmd, &key)
	cmd.Flags().StringVarP(&output, "output", "o", "table", "Output format: table or json")
	return cmd
}
