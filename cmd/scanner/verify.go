package main

import (
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/runtime/attest"
)

func verifyCommand() *cobra.Command {
	var trusted string
	cmd := &cobra.Command{
		Use: "verify FILE --public-key KEY", Short: "Check an answer that was fetched with attest=true, offline", Args: cobra.ExactArgs(1),
		Long: "Check an answer that was fetched with attest=true, offline. FILE may be - for standard input.",
		RunE: func(cmd *cobra.Command, args []string) error {
			key, err := attest.ParsePublicKey(trusted)
			if err != nil {
				return fmt.Errorf("--public-key %w", err)
			}
			if err := verifyFile(args[0], cmd.InOrStdin(), key); err != nil {
				return err
			}
			_, err = fmt.Fprintf(cmd.OutOrStdout(), "valid: signed by key %s\n", key.ID())
			return err
		},
	}
	cmd.Flags().StringVar(&trusted, "public-key", "", "the key to trust, in base64url: an instance's status.publicKey, or x in its /.well-known/jwks.json")
	cobra.CheckErr(cmd.MarkFlagRequired("public-key"))
	return cmd
}

func verifyFile(path string, stdin io.Reader, key attest.PublicKey) (err error) {
	var data []byte
	if path == "-" {
		data, err = io.ReadAll(stdin)
	} else {
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return err
	}
	var file struct {
		attest.Attested
		// A request to /v1/verify-attestation may name a key. It proves nothing, so it is not used.
		PublicKey string `json:"public_key"`
	}
	if err := attest.Decode(data, &file); err != nil {
		return fmt.Errorf("%s is no attested answer: %w", path, err)
	}
	if err := file.Verify(key); err != nil {
		return fmt.Errorf("%s is not valid: %w", path, err)
	}
	return nil
}
