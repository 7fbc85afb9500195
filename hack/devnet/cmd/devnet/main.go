// Command devnet serves simulated chains and a simulated sanctions list, so that the demo needs no internet.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"
)

func main() {
	listen := flag.String("listen", "127.0.0.1:8545", "the address to serve on")
	seed := flag.Uint64("seed", 1, "picks the simulated traffic")
	flag.Parse()
	if flag.NArg() > 0 {
		flag.Usage()
		os.Exit(2)
	}
	if err := run(*listen, *seed); err != nil {
		fmt.Fprintln(os.Stderr, "devnet:", err)
		os.Exit(1)
	}
}

func run(listen string, seed uint64) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", listen)
	if err != nil {
		return err
	}
	ethereum := newEthereum(seed, time.Now())
	go ethereum.run(ctx)
	tron := newTron(seed, time.Now())
	go tron.run(ctx)
	solana := newSolana(time.Now())
	go runSolana(ctx, solana)
	fmt.Printf("Serving on http://%s\n%s", listener.Addr(), description())

	server := &http.Server{Handler: routes(ethereum, tron, solana), ReadHeaderTimeout: 10 * time.Second}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func routes(ethereum, tron *liveChain, solana http.Handler) http.Handler {
	mux := http.NewServeMux()
	mux.Handle("/ethereum", ethereum.node)
	mux.Handle("/tron/", tron.node)
	mux.Handle("/solana", solana)
	mux.Handle("GET /sanctions.txt", text(sanctionsList()))
	mux.Handle("GET /{$}", text(description()))
	return mux
}

func text(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		_, _ = io.WriteString(w, body)
	}
}
