package plugin

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/scanner-operator/scanner-operator/plugin/screening"
)

// anyChain sets a file's chain column aside.
const anyChain = "auto"

type screenOptions struct{ key, file, chain, output string }

func (s *session) screenCommand() *cobra.Command {
	var o screenOptions
	cmd := &cobra.Command{
		Use: "screen NAME (ADDRESS... | -f FILE)", Short: "Give the risk of each address", Args: cobra.MinimumNArgs(1),
		Long: `Give the risk of each address.

The exit code is 0 if every tier is none or low, 2 if any is medium or worse,
3 if none is but some row is unknown or an error, and 1 if the run failed.`,
		Example: "  kubectl scanner screen acme -f customers.csv -o csv > screened.csv",
		RunE:    func(cmd *cobra.Command, args []string) error { return s.screen(cmd.Context(), args, o) },
	}
	addKeyFlag(cmd, &o.key)
	cmd.Flags().StringVarP(&o.file, "filename", "f", "", "A CSV file, or one address a line; - is standard input")
	cmd.Flags().StringVar(&o.chain, "chain", "", "The network of every address, or "+anyChain+" for all that fit it (default: the file's chain column, else "+anyChain+")")
	cmd.Flags().StringVarP(&o.output, "output", "o", "table", "Output format: table, csv or json")
	return cmd
}

func (s *session) screen(ctx context.Context, args []string, o screenOptions) error {
	write, ok := screening.Formats[o.output]
	if !ok {
		return fmt.Errorf("--output must be table, csv or json, not %q", o.output)
	}
	rows, err := s.rowsOf(ctx, args[1:], o)
	if err != nil {
		return err
	}
	c, instance, err := s.findInstance(ctx, args)
	if err != nil {
		return err
	}
	front, err := s.front(ctx, c, instance, o.key)
	if err != nil {
		return err
	}
	front.Waiting = func(wait time.Duration, cause error) { s.note("Waiting %s: %v", wait, cause) }
	if err := errors.Join(screening.Screen(ctx, front, rows), write(s.Out, rows)); err != nil {
		return err
	}

	count := map[screening.Outcome]int{}
	for _, row := range rows {
		count[row.Outcome()]++
	}
	s.note("%d flagged, %d unknown or in error, %d clean", count[screening.Flagged], count[screening.Unsettled], count[screening.Clean])
	switch {
	case count[screening.Flagged] > 0:
		return exitError(exitFlagged)
	case count[screening.Unsettled] > 0:
		return exitError(exitUnsettled)
	}
	return nil
}

func (s *session) rowsOf(ctx context.Context, addresses []string, o screenOptions) ([]*screening.Row, error) {
	if (len(addresses) == 0) == (o.file == "") {
		return nil, errors.New("after the instance's name, give either addresses or -f FILE; -f - reads standard input")
	}
	rows := screening.FromArguments(addresses)
	if o.file != "" {
		file, err := s.open(ctx, o.file)
		if err != nil {
			return nil, err
		}
		defer file.Close()
		if rows, err = screening.Read(file); err != nil {
			return nil, fmt.Errorf("%s: %w", o.file, err)
		}
	}
	for _, row := range rows {
		if o.chain == anyChain {
			row.Chain = ""
		} else if o.chain != "" {
			row.Chain = o.chain
		}
	}
	return rows, nil
}

// open takes "-" for standard input.
func (s *session) open(ctx context.Context, name string) (io.ReadCloser, error) {
	if name != "-" {
		return os.Open(name)
	}
	// A read of standard input cannot be interrupted, but one of a pipe can.
	r, w := io.Pipe()
	context.AfterFunc(ctx, func() { w.CloseWithError(context.Cause(ctx)) })
	go func() {
		_, err := io.Copy(w, s.In)
		w.CloseWithError(err)
	}()
	return r, nil
}
