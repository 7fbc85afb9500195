// Command fleet measures the operator with many instances on one set. hack/bench-fleet.sh gives it a new cluster
// for each size, and has it report on the results.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"time"

	"github.com/prometheus/procfs"
)

type options struct {
	operator, logs          string
	instances, perNamespace int
	quiet                   time.Duration
}

// result is one size's figures.
type result struct {
	Instances int
	// Objects counts by resource what the operator's run left, and so what the plain clients create.
	Objects                         map[string]int
	Operated, Reported, Plain       span
	Idle, Served, Settled, Restored usage
	// The operator's requests: until the fleet has settled, while it rests, and after a restart.
	Rollout, Rest, Restart requests
}

func main() {
	var o options
	flag.StringVar(&o.operator, "operator", "", "the operator's binary")
	flag.StringVar(&o.logs, "logs", "", "folder of the API server's audit.log, which also takes the operator's log")
	flag.IntVar(&o.instances, "instances", 500, "size of the fleet")
	flag.IntVar(&o.perNamespace, "per-namespace", 10, "instances in each namespace")
	flag.DurationVar(&o.quiet, "quiet", 35*time.Second, "how long a settled fleet is watched; the operator's slowest recheck is 30s")
	report := flag.Bool("report", false, "read the results of earlier runs from standard input, and print the table")
	flag.Parse()

	var err error
	if *report {
		err = printReport(os.Stdin)
	} else {
		err = run(o)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func run(o options) error {
	if o.operator == "" || o.logs == "" || o.instances < 1 || o.perNamespace < 1 {
		return errors.New("give -operator and -logs, and at least 1 for -instances and -per-namespace")
	}
	ctx, cancel := signal.NotifyContext(context.Background(), os.Interrupt)
	defer cancel()
	ctx, cancel = context.WithTimeout(ctx, 5*time.Minute+o.quiet+time.Duration(o.instances)*time.Second/2)
	defer cancel()
	f, err := newFleet(o)
	if err != nil {
		return err
	}
	audit, err := openAudit(filepath.Join(o.logs, "audit.log"))
	if err != nil {
		return err
	}
	defer audit.file.Close()

	r := &result{Instances: o.instances}
	for _, step := range []func(context.Context, *fleet, *auditLog) error{r.rollOut, r.restart, r.createPlainly} {
		if err := step(ctx, f, audit); err != nil {
			return err
		}
	}
	return json.NewEncoder(os.Stdout).Encode(r)
}

// rollOut times the operator, and then watches it rest.
func (r *result) rollOut(ctx context.Context, f *fleet, audit *auditLog) error {
	operator, err := startOperator(ctx, f)
	if err != nil {
		return err
	}
	defer operator.stop()
	if err := errors.Join(f.createSet(ctx), f.createNamespaces(ctx, operated)); err != nil {
		return err
	}
	if err := operator.await(ctx, "the set's Pod", time.Second, func() (bool, error) { return f.setWaits(ctx) }); err != nil {
		return err
	}
	if _, err := audit.untilSilent(ctx, operator); err != nil {
		return err
	}
	r.Idle = operator.usage()

	log.Printf("Creating %d instances", r.Instances)
	r.Rollout = requests{}
	elapsed := startSpan()
	if err := inParallel(ctx, r.Instances, func(ctx context.Context, i int) error { return f.Create(ctx, f.instance(operated, i)) }); err != nil {
		return err
	}
	// A Deployment is an instance's last child, which copies checks.
	if err := operator.await(ctx, "the children", 20*time.Millisecond, func() (bool, error) {
		err := audit.read(r.Rollout)
		return r.Rollout["patch deployments 201"]+r.Rollout["create deployments 201"] >= r.Instances, err
	}); err != nil {
		return err
	}
	r.Operated, r.Served = elapsed(), operator.usage()
	if err := operator.await(ctx, "the statuses", 20*time.Millisecond, func() (bool, error) {
		err := audit.read(r.Rollout)
		return len(audit.reported) >= r.Instances, err
	}); err != nil {
		return err
	}
	r.Reported = elapsed()

	log.Printf("They had their children after %.1f s. Waiting for their Pods", r.Operated.Seconds)
	if err := operator.await(ctx, "the fleet to settle", time.Duration(r.Instances)*4*time.Millisecond, func() (bool, error) { return f.settled(ctx) }); err != nil {
		return err
	}
	// An operator that never stops writing is caught by the rest that follows.
	if err := errors.Join(sleep(ctx, silence), audit.read(r.Rollout), sleep(ctx, f.quiet)); err != nil {
		return err
	}
	r.Rest, r.Settled = requests{}, operator.usage()
	err = errors.Join(operator.alive(), audit.read(r.Rest))
	log.Printf("Settled: a peak of %.1f MiB, and %d writes since", r.Settled.PeakMiB, r.Rest.writes())
	return err
}

// restart starts a new operator over the settled fleet.
func (r *result) restart(ctx context.Context, f *fleet, audit *auditLog) error {
	log.Print("Restarting the operator")
	operator, err := startOperator(ctx, f)
	if err != nil {
		return err
	}
	defer operator.stop()
	r.Restart, err = audit.untilSilent(ctx, operator)
	r.Restored = operator.usage()
	return err
}

// createPlainly times clients that create the instances and their children themselves, with no operator running.
func (r *result) createPlainly(ctx context.Context, f *fleet, _ *auditLog) error {
	children, err := f.copies(ctx)
	if err != nil {
		return err
	}
	r.Objects = map[string]int{"scannerinstances": r.Instances}
	for _, family := range children {
		for _, child := range family {
			r.Objects[child.resource]++
		}
	}
	for resource, n := range r.Rollout.created() {
		if resource != "events" && r.Objects[resource] != n {
			return fmt.Errorf("the operator created %d %s, and the plain clients would create %d", n, resource, r.Objects[resource])
		}
	}
	if err := f.createNamespaces(ctx, plain); err != nil {
		return err
	}
	log.Print("Creating the same objects with plain clients")
	elapsed := startSpan()
	err = inParallel(ctx, r.Instances, func(ctx context.Context, i int) error { return f.createFamily(ctx, i, children[i]) })
	r.Plain = elapsed()
	return err
}

// span is one side's time. Its CPU is that of all processes on the node, which other load on the machine moves less.
type span struct{ Seconds, CPUSeconds float64 }

func startSpan() (elapsed func() span) {
	cpu, began := nodeCPU(), time.Now()
	return func() span { return span{time.Since(began).Seconds(), nodeCPU() - cpu} }
}

func nodeCPU() (seconds float64) {
	all, _ := procfs.AllProcs()
	for _, proc := range all {
		if stat, err := proc.Stat(); err == nil { // one that has ended counts with its parent
			seconds += stat.CPUTime() + float64(stat.CUTime+stat.CSTime)/100
		}
	}
	return seconds
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(wait):
	}
	return ctx.Err()
}
