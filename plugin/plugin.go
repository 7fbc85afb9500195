// Package plugin is `kubectl scanner`. It reaches an instance only by a port-forward to one of its fronts: a URL
// in a spec is its author's to choose, and must not be sent a reader's key or addresses.
package plugin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/cli-runtime/pkg/genericclioptions"
	"k8s.io/cli-runtime/pkg/genericiooptions"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/scanner-operator/scanner-operator/internal/version"
	"github.com/scanner-operator/scanner-operator/plugin/internal/terminal"
)

// Exit codes. As in kubectl, any failure is 1. The others are what `screen` found.
const (
	exitFailed    = 1
	exitFlagged   = 2
	exitUnsettled = 3
)

// exitError ends a command that has already said all there is to say.
type exitError int

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// session is what the commands share.
type session struct {
	genericiooptions.IOStreams
	flags   *genericclioptions.ConfigFlags
	forward forwarder
}

// Run runs a command line, and returns its exit code.
func Run(ctx context.Context, args []string, streams genericiooptions.IOStreams) int {
	log.SetLogger(logr.Discard())
	return (&session{IOStreams: streams, forward: portForward}).run(ctx, args)
}

func (s *session) run(ctx context.Context, args []string) int {
	root := &cobra.Command{
		Use: "kubectl-scanner", Short: "Look at, call and manage stablecoin scanners", Version: version.Version,
		Annotations:  map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl scanner"},
		SilenceUsage: true, SilenceErrors: true,
	}
	s.flags = genericclioptions.NewConfigFlags(true)
	s.flags.AddFlags(root.PersistentFlags())
	root.AddCommand(s.statusCommand(), s.checkCommand(), s.screenCommand(), s.connectCommand(),
		s.keyCommand(), s.backupCommand(), s.renderCommand())
	root.SetArgs(args)
	root.SetOut(s.Out)
	root.SetErr(s.ErrOut)

	err := root.ExecuteContext(ctx)
	if code, ok := errors.AsType[exitError](err); ok || err == nil {
		return int(code)
	}
	for line := range strings.SplitSeq("error: "+err.Error(), "\n") {
		s.note("%s", strings.ReplaceAll(line, "\t", "  "))
	}
	return exitFailed
}

// note writes a line for the person, apart from the output.
func (s *session) note(format string, args ...any) {
	fmt.Fprintln(s.ErrOut, terminal.Safe(fmt.Sprintf(format, args...)))
}
