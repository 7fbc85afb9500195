package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
	"github.com/scanner-operator/scanner-operator/plugin/internal/remote"
)

const keyVariable = "SCANNER_KEY"

// addKeyFlag does not take its default from the environment, since the help would print it.
func addKeyFlag(cmd *cobra.Command, key *string) {
	cmd.Flags().StringVar(key, "key", "", "Service key (default: $"+keyVariable+", else one from the spec's Secrets if the instance requires a key)")
}

// front reaches the instance until ctx ends.
func (s *session) front(ctx context.Context, c *cluster, instance *v1alpha1.ScannerInstance, keyFlag string) (*remote.Front, error) {
	key, err := c.keyFor(ctx, instance, keyFlag)
	if err != nil {
		return nil, err
	}
	url, err := s.tunnel(ctx, c, instance, 0)
	if err != nil {
		return nil, err
	}
	return &remote.Front{URL: url, Key: key}, nil
}

func givenKey(flag string) string { return strings.TrimSpace(cmp.Or(flag, os.Getenv(keyVariable))) }

// keyFor reads a Secret only where it must, so that a public instance can be used without that right.
func (c *cluster) keyFor(ctx context.Context, instance *v1alpha1.ScannerInstance, keyFlag string) (string, error) {
	if key := givenKey(keyFlag); key != "" || instance.Spec.Access != v1alpha1.AccessKeyRequired {
		return key, nil
	}
	problems := []error{fmt.Errorf("ScannerInstance %q requires a service key; give --key or set %s", instance.Name, keyVariable)}
	for _, named := range instance.Spec.ServiceKeys {
		var secret corev1.Secret
		err := c.get(ctx, named.SecretKeyRef.Name, &secret)
		if key := strings.TrimSpace(string(secret.Data[named.SecretKeyRef.Key])); key != "" {
			return key, nil
		}
		problems = append(problems, cmp.Or(err, fmt.Errorf("key %q of Secret %q is missing or empty", named.SecretKeyRef.Key, secret.Name)))
	}
	return "", errors.Join(problems...)
}
