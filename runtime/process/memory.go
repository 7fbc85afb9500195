package process

import (
	"context"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	shedInterval = 5 * time.Second
	// A process is idle if it allocates less than idleBytes in an interval, as it does for probes and exchanges alone.
	idleBytes = 128 << 10
	// worthShedding is how much it must have allocated since it last shed.
	worthShedding = 512 << 10
	// startGCPercent keeps the heap small while the documents are built. The runtime's own books on a heap never shrink.
	startGCPercent = 25
	// unlimitedCores is how many cores a front uses if nothing says how many it may.
	unlimitedCores = 4
)

// limitCores keeps a front's memory from growing with its node, since each core in use has a thread and caches of its
// own. A CPU limit under the node's size, or GOMAXPROCS, is left to decide.
func limitCores() {
	if cores := runtime.GOMAXPROCS(0); cores > unlimitedCores && cores == runtime.NumCPU() && os.Getenv("GOMAXPROCS") == "" {
		runtime.GOMAXPROCS(unlimitedCores)
	}
}

// shedWhenIdle gives back the heap that only starting, or a spell of work, needed. An idle process would not
// collect it for minutes, and a cluster may hold hundreds of fronts, most of them idle.
func shedWhenIdle(ctx context.Context) {
	ticker := time.NewTicker(shedInterval)
	defer ticker.Stop()
	for atTick, atShed := allocated(), uint64(0); ; {
		now := allocated()
		if now-atTick < idleBytes && now-atShed > worthShedding {
			runtime.GC() // what a sync.Pool holds outlasts one collection
			debug.FreeOSMemory()
			now = allocated()
			atShed = now
		}
		atTick = now
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func allocated() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
