package main

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/link/call"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// The kinds of flood.
const heavy, cheap = "heavy reads", "cheap reads"

func (b *bench) heavyCalls() (calls []ops.Call, err error) {
	for rank := range uint64(50) {
		hub := chain.EVM.Format(b.workload.Address(rank))
		batch, err := json.Marshal(ops.Batch{Addresses: b.workload.Sample(1000+rank, 1000)})
		if err != nil {
			return nil, err
		}
		calls = append(calls,
			ops.Call{Op: "get-address-risk", Args: map[string]string{"address": hub}},
			ops.Call{Op: "get-address-exposure", Args: map[string]string{"address": hub}},
			ops.Call{Op: "get-wallet-graph-walk", Args: map[string]string{"address": hub, "token": "USDT", "hops": "4"}},
			ops.Call{Op: "get-address-graph", Args: map[string]string{"address": hub}},
			ops.Call{Op: "get-recent-transactions", Args: map[string]string{"recipient": hub, "limit": "200"}},
			ops.Call{Op: "screen-addresses", Body: batch},
		)
	}
	return calls, nil
}

// flood is tenant A, in a process of its own so that B's client shares no scheduler with it.
// Each connection asks again at once, whatever the answer.
func (b *bench) flood(ctx context.Context, kind string) (err error) {
	calls := []ops.Call{{Op: "list-networks"}}
	if kind == heavy {
		if calls, err = b.heavyCalls(); err != nil {
			return err
		}
	}
	var answered, refused atomic.Int64
	var wg sync.WaitGroup
	started := time.Now()
	for i := range b.connections {
		wg.Go(func() {
			client, random := call.NewClient(b.url, flooder), rand.New(rand.NewPCG(b.workload.Seed, uint64(i)))
			for ctx.Err() == nil {
				if _, err := client.Call(ctx, calls[random.IntN(len(calls))]); err == nil {
					answered.Add(1)
				} else if ctx.Err() == nil {
					refused.Add(1)
				}
			}
		})
	}
	wg.Wait()
	seconds := time.Since(started).Seconds()
	fmt.Printf("%.0f answers and %.0f refusals a second", float64(answered.Load())/seconds, float64(refused.Load())/seconds)
	return nil
}
