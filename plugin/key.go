package plugin

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/scanner-operator/scanner-operator/api/v1alpha1"
)

const keyEntry = "key"

type keyOptions struct {
	secret, dryRun string
	perMinute      int32
}

func (s *session) keyCommand() *cobra.Command {
	var o keyOptions
	create := &cobra.Command{
		Use: "create NAME KEY-NAME", Short: "Put a random service key in a new Secret, add it to an instance, and print it", Args: cobra.ExactArgs(2),
		Example: "  export SCANNER_KEY=$(kubectl scanner key create acme ops --per-minute 60000)",
		RunE:    func(cmd *cobra.Command, args []string) error { return s.createKey(cmd.Context(), args[0], args[1], o) },
	}
	create.Flags().StringVar(&o.secret, "secret", "", "Name of the new Secret (default NAME-key-KEY-NAME)")
	create.Flags().Int32Var(&o.perMinute, "per-minute", 0, "The key's rate limit (default: the instance's public one)")
	create.Flags().StringVar(&o.dryRun, "dry-run", "none", "none; or client or server, to change nothing and print the Secret and the spec's entry")
	create.Flags().Lookup("dry-run").NoOptDefVal = "client"
	cmd := &cobra.Command{
		Use: "key", Short: "Manage service keys", Args: cobra.NoArgs,
		// Without it cobra would answer a mistyped subcommand with the help and exit code 0.
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(create)
	return cmd
}

func (s *session) createKey(ctx context.Context, reference, name string, o keyOptions) error {
	instanceName := reference[strings.LastIndex(reference, "/")+1:]
	secretName, key := cmp.Or(o.secret, instanceName+"-key-"+name), rand.Text()
	switch {
	case !slices.Contains([]string{"none", "client", "server"}, o.dryRun):
		return fmt.Errorf("--dry-run must be none, client or server, not %q", o.dryRun)
	case o.perMinute < 0:
		return errors.New("--per-minute must be at least 1")
	case name == "" || len(validation.IsValidLabelValue(name)) > 0:
		return fmt.Errorf("a key's name has up to 63 letters and digits, with '-', '_' or '.' between; %q does not", name)
	case len(validation.IsDNS1123Subdomain(secretName)) > 0:
		return fmt.Errorf("%q cannot name a Secret; give --secret a name of lower-case letters, digits and hyphens", secretName)
	}
	entry := v1alpha1.ServiceKey{Name: name, SecretKeyRef: v1alpha1.SecretKeyRef{LocalRef: v1alpha1.LocalRef{Name: secretName}, Key: keyEntry}, PerMinute: o.perMinute}
	secret := &corev1.Secret{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Secret"},
		ObjectMeta: metav1.ObjectMeta{Name: secretName, Namespace: *s.flags.Namespace},
		StringData: map[string]string{keyEntry: key},
	}
	if o.dryRun == "client" {
		return s.printKeyManifests(secret, entry)
	}

	c, instance, err := s.findInstance(ctx, []string{reference})
	if err != nil {
		return err
	}
	secret.Namespace = instance.Namespace
	// Rehearsed first, so that a refusal leaves no Secret behind.
	if err := c.addKey(ctx, instance.Name, entry, client.DryRunAll); err != nil {
		return err
	}
	if o.dryRun == "server" {
		if err := c.Create(ctx, secret.DeepCopy(), client.DryRunAll); err != nil {
			return err
		}
		return s.printKeyManifests(secret, entry)
	}
	if err := c.Create(ctx, secret); apierrors.IsAlreadyExists(err) {
		return fmt.Errorf("%w; delete it, or give --secret another name", err)
	} else if err != nil {
		return err
	}
	if err := c.addKey(ctx, instance.Name, entry); err != nil {
		return fmt.Errorf("the Secret %q was created, but may not be in spec.serviceKeys: %w", secretName, err)
	}
	s.note("Key %q is in Secret %q. It works once ScannerInstance %q is Ready again.", name, secretName, instance.Name)
	_, err = fmt.Fprintln(s.Out, key)
	return err
}

// addKey patches under a lock, since a merge patch replaces the whole list and would drop a key added meanwhile.
func (c *cluster) addKey(ctx context.Context, instanceName string, entry v1alpha1.ServiceKey, options ...client.PatchOption) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		instance := &v1alpha1.ScannerInstance{}
		if err := c.get(ctx, instanceName, instance); err != nil {
			return err
		}
		if slices.ContainsFunc(instance.Spec.ServiceKeys, func(k v1alpha1.ServiceKey) bool { return k.Name == entry.Name }) {
			return fmt.Errorf("ScannerInstance %q already has a key named %q; choose another name", instanceName, entry.Name)
		}
		patch := client.MergeFromWithOptions(instance.DeepCopy(), client.MergeFromWithOptimisticLock{})
		instance.Spec.ServiceKeys = append(instance.Spec.ServiceKeys, entry)
		return c.Patch(ctx, instance, patch, options...)
	})
}

// printKeyManifests keeps the Secret alone on standard output, so that it can be piped into a tool that encrypts it.
func (s *session) printKeyManifests(secret *corev1.Secret, entry v1alpha1.ServiceKey) error {
	manifest, err := yaml.Marshal(secret)
	if err != nil {
		return err
	}
	addition, err := yaml.Marshal([]v1alpha1.ServiceKey{entry})
	if err != nil {
		return err
	}
	fmt.Fprintf(s.ErrOut, "Nothing was changed. Encrypt the Secret before you commit it, and add this to spec.serviceKeys:\n%s", addition)
	_, err = s.Out.Write(manifest)
	return err
}
