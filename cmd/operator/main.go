// Command operator runs the controllers of ScannerInstance and ScannerNetworkSet.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"log/slog"
	"os"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	"github.com/scanner-operator/scanner-operator/controllers"
	"github.com/scanner-operator/scanner-operator/controllers/monitor"
	"github.com/scanner-operator/scanner-operator/internal/version"
)

func main() {
	var level slog.Level
	runtimeImage := flag.String("runtime-image", "", "image of fronts and indexes whose spec names none (default "+version.RuntimeImage()+")")
	healthListen := flag.String("health-listen", ":8081", "address of /healthz and /readyz")
	metricsListen := flag.String("metrics-listen", ":9090", "address of /metrics, or 0 for none")
	flag.TextVar(&level, "log-level", slog.LevelInfo, "debug, info or error")
	flag.Parse()

	log := logr.FromSlogHandler(slog.NewJSONHandler(os.Stderr, &slog.HandlerOptions{Level: level}))
	ctrl.SetLogger(log)
	klog.SetLogger(log)

	options := controllers.Options{
		RuntimeImage: cmp.Or(*runtimeImage, version.RuntimeImage()),
		Monitor:      monitor.Options{Interval: 3 * time.Second, Patience: 15 * time.Second},
	}
	log.Info("Starting", "version", version.Version, "runtimeImage", options.RuntimeImage)
	listeners := ctrl.Options{HealthProbeBindAddress: *healthListen, Metrics: metrics.Options{BindAddress: *metricsListen}}
	if err := run(ctrl.SetupSignalHandler(), listeners, options); err != nil {
		log.Error(err, "Stopped")
		os.Exit(1)
	}
}

func run(ctx context.Context, listeners ctrl.Options, options controllers.Options) error {
	cluster, err := ctrl.GetConfig()
	if err != nil {
		return err
	}
	manager, err := controllers.NewManager(ctx, cluster, listeners, options)
	if err != nil {
		return err
	}
	if err := errors.Join(manager.AddHealthzCheck("ping", healthz.Ping), manager.AddReadyzCheck("ping", healthz.Ping)); err != nil {
		return err
	}
	return manager.Start(ctx)
}
