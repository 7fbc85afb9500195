package plugin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/cli-runtime/pkg/printers"

	"github.com/scanner-operator/scanner-operator/controllers/render"
	"github.com/scanner-operator/scanner-operator/internal/version"
	"github.com/scanner-operator/scanner-operator/plugin/preview"
	"github.com/scanner-operator/scanner-operator/runtime/manifest"
)

func (s *session) renderCommand() *cobra.Command {
	var files []string
	var operator render.Operator
	cmd := &cobra.Command{
		Use: "render -f FILE", Short: "Print what the operator would make of a manifest, with no cluster", Args: cobra.NoArgs,
		Example: "  kustomize build prod | kubectl scanner render -f -",
		RunE:    func(cmd *cobra.Command, _ []string) error { return s.render(cmd.Context(), files, operator) },
	}
	cmd.Flags().StringSliceVarP(&files, "filename", "f", nil, "A manifest; - is standard input. Give it again for more")
	cmd.Flags().StringVar(&operator.RuntimeImage, "runtime-image", version.RuntimeImage(), "The operator's default runtime image")
	cmd.Flags().StringVar(&operator.Namespace, "operator-namespace", "scanner-system", "Where the operator runs, which an index's NetworkPolicy admits")
	return cmd
}

func (s *session) render(ctx context.Context, files []string, operator render.Operator) error {
	if len(files) == 0 {
		return errors.New("give a manifest with -f FILE; -f - reads standard input")
	}
	var resources []metav1.Object
	for _, name := range files {
		found, err := s.resourcesIn(ctx, name)
		if err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		resources = append(resources, found...)
	}
	if len(resources) == 0 {
		return fmt.Errorf("there is no ScannerInstance or ScannerNetworkSet in %s", strings.Join(files, " or "))
	}
	// The kubeconfig is not read, so that every reviewer gets the same output.
	namespace := *s.flags.Namespace
	for _, resource := range resources {
		resource.SetNamespace(cmp.Or(resource.GetNamespace(), namespace, metav1.NamespaceDefault))
		if namespace != "" && resource.GetNamespace() != namespace {
			return fmt.Errorf("%q is in namespace %q, not in %q as --namespace says", resource.GetName(), resource.GetNamespace(), namespace)
		}
	}
	children, err := preview.Children(resources, operator)
	if err != nil {
		return err
	}
	var printer printers.YAMLPrinter
	for _, child := range children {
		if err := printer.PrintObj(child, s.Out); err != nil {
			return err
		}
	}
	return nil
}

func (s *session) resourcesIn(ctx context.Context, name string) ([]metav1.Object, error) {
	file, err := s.open(ctx, name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(file)
	if err != nil {
		return nil, err
	}
	return manifest.Resources(data)
}
