package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/check"
)

func checkCommand() *cobra.Command {
	var options check.Options
	var asJSON bool
	cmd := &cobra.Command{
		Use: "check URL", Short: "Validate an instance's cards, and call each skill through each interface that they declare", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			options.Key = cmp.Or(options.Key, os.Getenv("SCANNER_KEY"))
			report, err := check.Run(cmd.Context(), args[0], options)
			if err != nil {
				return err
			}
			if asJSON {
				return errors.Join(json.NewEncoder(cmd.OutOrStdout()).Encode(report), report.Err())
			}
			return errors.Join(report.Print(cmd.OutOrStdout()), report.Err())
		},
	}
	cmd.Flags().StringVar(&options.Key, "key", "", "bearer key to send with each call (default $SCANNER_KEY)")
	cmd.Flags().StringVar(&options.PublicURL, "public-url", "", "fail unless the cards send clients to this base URL")
	cmd.Flags().BoolVar(&options.Cheap, "cheap", false, "call one skill through each interface of the cards, as the operator does")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the report as JSON")
	return cmd
}
