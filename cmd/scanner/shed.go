package main

import (
	"context"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/go-logr/logr"
)

const (
	shedInterval = 5 * time.Second
	// A process is idle if it allocates less than idleBytes in an interval, as it does for probes and exchanges alone.
	idleBytes = 128 << 10
	// worthShedding is how much it must have allocated since it last shed.
	worthShedding = 512 << 10
)

// shedWhenIdle gives back what only starting, or a spell of work, needed: the heap's garbage, and the program's
// pages, most of which belong to the index's libraries. A cluster may hold hundreds of fronts, most of them idle.
func shedWhenIdle(ctx context.Context, log logr.Logger) {
	ticker := time.NewTicker(shedInterval)
	defer ticker.Stop()
	for atTick, atShed := allocated(), uint64(0); ; {
		now := allocated()
		if now-atTick < idleBytes && now-atShed > worthShedding {
			debug.FreeOSMemory()
			if err := unmapProgram(); err != nil {
				log.V(1).Info("The program's unused pages stay resident", "reason", err.Error())
			}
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
