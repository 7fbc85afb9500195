// Command operator runs the controllers of ScannerInstance and ScannerNetworkSet.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"

	"github.com/scanner-operator/scanner-operator/controllers"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/internal/version"
)

const ownNamespaceFile = "/var/run/secrets/kubernetes.io/serviceaccount/namespace"

// gcPercent trades CPU, of which an operator uses little, for memory, which it holds for good. Most of the heap is the cache.
const gcPercent = 50

func main() {
	var (
		level   slog.Level
		process ctrl.Options
	)
	runtimeImage := flag.String("runtime-image", "", "image of fronts and indexes whose spec names none (default "+version.RuntimeImage()+")")
	namespaces := flag.String("watch-namespaces", "", "namespaces to manage, separated by commas (default all)")
	waveSize := flag.Int("wave-size", 10, "how many tenants take a new default image at once")
	requireClass := flag.Bool("require-class", false, "refuse instances and sets that have no ScannerClass")
	flag.Func("lease", "`NAMESPACE/NAME` of the Lease that elects one operator (default no election)", func(lease string) error { return electBy(&process, lease) })
	flag.StringVar(&process.HealthProbeBindAddress, "health-listen", ":8081", "address of /healthz and /readyz")
	flag.StringVar(&process.Metrics.BindAddress, "metrics-listen", ":9090", "address of /metrics, or 0 for none")
	flag.TextVar(&level, "log-level", slog.LevelInfo, "debug, info or error")
	flag.Parse()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}

	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	ctrl.SetLogger(log)
	klog.SetLogger(log)

	options := controllers.Options{
		RuntimeImage: cmp.Or(*runtimeImage, version.RuntimeImage()),
		WaveSize:     *waveSize,
		RequireClass: *requireClass,
		Namespaces:   strings.FieldsFunc(*namespaces, func(r rune) bool { return r == ',' || r == ' ' }),
		Monitor:      monitor.Options{Interval: 3 * time.Second, Patience: 15 * time.Second},
		Cards:        monitor.Options{Interval: 5 * time.Minute, Patience: 30 * time.Second},
	}
	if namespace, err := os.ReadFile(ownNamespaceFile); err == nil { // absent outside a cluster
		options.OperatorNamespace = strings.TrimSpace(string(namespace))
	}
	log.Info("Starting", "version", version.Version, "runtimeImage", options.RuntimeImage, "namespaces", options.Namespaces)
	if err := run(ctrl.SetupSignalHandler(), process, options); err != nil {
		log.Error(err, "Stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context, process ctrl.Options, options controllers.Options) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager, err := controllers.NewManager(ctx, cluster, process, options)
	if err != nil {
		return err
	}
	if err := errors.Join(manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return manager.Start(ctx)
}
