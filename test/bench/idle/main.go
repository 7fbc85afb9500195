// Command idle measures the memory of fronts that have been admitted by an index, have served the operator's card
// check and a REST call, and then have nothing to do. It runs on Linux, and talks only to loopback.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
)

const mib = 1 << 20

func main() {
	scanner := flag.String("scanner", "bin/scanner", "the scanner binary; a scanner-front beside it is taken too")
	fronts := flag.Int("fronts", 10, "how many fronts to run")
	rest := flag.Duration("rest", 30*time.Second, "how long they idle")
	inPlace := flag.Bool("in-place", false, "run the files as they lie in the page cache, and not unpacked as from an image")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, *scanner, *fronts, *rest, *inPlace)
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "idle:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, scanner string, fronts int, rest time.Duration, inPlace bool) error {
	if fronts < 1 {
		return errors.New("-fronts must be at least 1")
	}
	dir, err := os.MkdirTemp("", "idle")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if !inPlace {
		lean := unpack(filepath.Join(filepath.Dir(scanner), "scanner-front"), dir)
		if errors.Is(lean, fs.ErrNotExist) {
			lean = nil
		}
		if err := errors.Join(lean, unpack(scanner, dir)); err != nil {
			return err
		}
		scanner = filepath.Join(dir, filepath.Base(scanner))
	}
	f := &fleet{dir: dir}
	if f.scanner, err = filepath.Abs(scanner); err != nil {
		return err
	}
	defer f.stop()
	if err := f.start(ctx, fronts); err != nil {
		return err
	}
	// The kubelet's probes are all that reaches an idle front.
	for end := time.Now().Add(rest); time.Now().Before(end); time.Sleep(min(probePeriod, time.Until(end))) {
		if err := f.probe(ctx); err != nil {
			return err
		}
	}
	return report(f.fronts)
}

// unpack copies a program in small writes, as a container runtime unpacks a layer. How a file was written decides
// the size of its pieces in the page cache, and so how much of it the kernel maps at each fault.
func unpack(program, dir string) error {
	from, err := os.Open(program)
	if err != nil {
		return err
	}
	defer func() { _ = from.Close() }()
	to, err := os.OpenFile(filepath.Join(dir, filepath.Base(program)), os.O_CREATE|os.O_WRONLY, 0o700)
	if err != nil {
		return err
	}
	// The wrappers hide the files' own ways of copying.
	_, err = io.CopyBuffer(struct{ io.Writer }{to}, struct{ io.Reader }{from}, make([]byte, 32<<10))
	return errors.Join(err, to.Close())
}

// report prints the largest of each figure among the fronts.
func report(fronts []front) error {
	var resident, anonymous, file, proportional uint64
	var program string
	for _, f := range fronts {
		proc, err := procfs.NewProc(f.pid)
		if err != nil {
			return err
		}
		status, statusErr := proc.NewStatus()
		rollup, rollupErr := proc.ProcSMapsRollup()
		if err := errors.Join(statusErr, rollupErr); err != nil {
			return err
		}
		program = status.Name
		resident, anonymous, file = max(resident, status.VmRSS), max(anonymous, status.RssAnon), max(file, status.RssFile+status.RssShmem)
		proportional = max(proportional, rollup.Pss)
	}
	fmt.Println("| Program | Fronts | VmRSS, MiB | Anonymous | File-backed | PSS |\n|---|---|---|---|---|---|")
	fmt.Printf("| `%s` | %d | %.1f | %.1f | %.1f | %.1f |\n", program, len(fronts),
		float64(resident)/mib, float64(anonymous)/mib, float64(file)/mib, float64(proportional)/mib)
	return nil
}
