package process

import (
	"context"
	"errors"
	"net"
	"net/http"
	"time"

	"github.com/go-logr/logr"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
)

// Ports is a process's two listeners. Metrics have their own, so that no visitor reaches them.
type Ports struct {
	address, metricsAddress string
	listener                net.Listener
}

// AddFlags lets the command say where to listen.
func (p *Ports) AddFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&p.address, "listen", "127.0.0.1:8080", "address to serve on")
	cmd.Flags().StringVar(&p.metricsAddress, "metrics-listen", "", "address to serve /metrics on; none if empty")
}

// Listen binds the main port, once. Serve does so itself.
func (p *Ports) Listen(ctx context.Context) (_ net.Listener, err error) {
	if p.listener == nil {
		p.listener, err = new(net.ListenConfig).Listen(ctx, "tcp", p.address)
	}
	return p.listener, err
}

// Serve runs the listeners and the background work until the context ends or a listener fails.
func (p *Ports) Serve(ctx context.Context, log logr.Logger, handler http.Handler, background func(context.Context), collectors ...prometheus.Collector) error {
	if _, err := p.Listen(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	if p.metricsAddress != "" {
		listener, err := new(net.ListenConfig).Listen(ctx, "tcp", p.metricsAddress)
		if err != nil {
			return err
		}
		registry := prometheus.NewRegistry()
		registry.MustRegister(collectors...)
		mux := http.NewServeMux()
		mux.Handle("GET /metrics", promhttp.HandlerFor(prometheus.Gatherers{prometheus.DefaultGatherer, registry}, promhttp.HandlerOpts{}))
		group.Go(func() error { return serveHTTP(ctx, listener, mux) })
	}
	// The background work outlasts the last request, which may still need it or leave it something to pass on.
	serving, drained := context.WithCancel(context.WithoutCancel(ctx))
	defer drained()
	group.Go(func() error {
		defer drained()
		return serveHTTP(ctx, p.listener, handler)
	})
	group.Go(func() error {
		background(serving)
		return nil
	})
	log.Info("listening", "address", p.listener.Addr().String())
	return group.Wait()
}

// drainTime lets every request that has begun end, with its body read and its deadline spent.
const drainTime = 20 * time.Second

// handOverTime lets busy clients read Connection: close and move to another replica. Shutdown closes a connection
// between two requests with no warning, and a client cannot safely repeat a POST that this cuts off.
const handOverTime = time.Second

func serveHTTP(ctx context.Context, listener net.Listener, handler http.Handler) error {
	server := &http.Server{
		Handler: closeAfter(ctx, handler), MaxHeaderBytes: 64 << 10,
		ReadHeaderTimeout: 5 * time.Second, ReadTimeout: 15 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute,
	}
	listener = gatherWrites(server, listener)
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	time.Sleep(handOverTime)
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), drainTime)
	defer cancel()
	return errors.Join(server.Shutdown(ctx), server.Close())
}

// closeAfter makes each answer the last of its connection once the context has ended.
func closeAfter(ctx context.Context, handler http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if ctx.Err() != nil {
			w.Header().Set("Connection", "close")
		}
		handler.ServeHTTP(w, r)
	})
}
