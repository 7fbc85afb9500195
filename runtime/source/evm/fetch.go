package evm

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// maxParties is half of the 1,000 alternatives that geth and java-tron allow for a topic.
const maxParties = 500

// Fetch implements source.Source.
func (s *Source) Fetch(ctx context.Context, q source.Query) (result *source.Result, err error) {
	wanted := subscribe(s.network, &q)
	// A node would take a filter without contracts to mean every log of the chain.
	if len(wanted.contracts) == 0 {
		return &source.Result{Through: q.Blocks.To}, nil
	}
	do := s.pool.Do
	if q.Recheck {
		do = s.pool.DoElsewhere
	}
	err = do(ctx, "logs", func(e *rpc.Endpoint) error {
		f := &fetch{node: s.nodes[e], query: &q, subscription: wanted}
		result = &f.result
		result.Transfers, result.Through = q.Buffer[:0], q.Blocks.To
		done, err := s.byReceipts(ctx, f)
		if err == nil && !done {
			err = f.byFilters(ctx)
		}
		if err != nil {
			return err
		}
		result.Trim(result.Through)
		dropRepeats(&result.Events)
		if err := addTimes(ctx, e, &result.Events); err != nil {
			return err
		}
		if err := s.addWipedAmounts(ctx, f); err != nil {
			return err
		}
		return s.describeProposals(ctx, e, result.Steps)
	})
	return result, err
}

// fetch is one query on one endpoint.
type fetch struct {
	*node
	*subscription
	query  *source.Query
	result source.Result
	// canary is the hash of the query's last block, once the endpoint has shown that it has it.
	canary *Word
	// doubted is set once any node behind the endpoint has been found to lack a block of the query.
	doubted bool
}

// filter is the parameter of eth_getLogs.
type filter struct {
	From      string   `json:"fromBlock,omitempty"`
	To        string   `json:"toBlock,omitempty"`
	BlockHash *Word    `json:"blockHash,omitempty"`
	Address   []string `json:"address"`
	Topics    [][]Word `json:"topics"`
}

func (f *fetch) isSearch() bool { return len(f.query.Transfers) == 0 || f.query.Parties != nil }

func (f *fetch) byFilters(ctx context.Context) error {
	topics, span := f.topics, &f.transferSpan
	if f.isSearch() {
		topics, span = slices.DeleteFunc(slices.Clone(topics), func(w Word) bool { return w == transferTopic }), &f.actSpan
	}
	if len(topics) > 0 {
		if err := f.advance(ctx, filter{Address: f.contracts, Topics: [][]Word{topics}}, span); err != nil {
			return err
		}
	}
	for group := range slices.Chunk(f.query.Parties, maxParties) {
		parties := make([]Word, len(group))
		for i, a := range group {
			parties[i] = Word(a)
		}
		for _, topics := range [][][]Word{{{transferTopic}, parties}, {{transferTopic}, nil, parties}} {
			if err := f.advance(ctx, filter{Address: f.contracts, Topics: topics}, &f.partySpan); err != nil {
				return err
			}
		}
	}
	return nil
}

// advance reads one filter up to result.Through, or lowers that to where it stopped.
func (f *fetch) advance(ctx context.Context, filter filter, span *rpc.Span) error {
	started, before, ranges := time.Now(), f.result.Len(), 0
	for next := f.query.Blocks.From; next <= f.result.Through; {
		blocks := chain.Range{From: next, To: min(next+span.Blocks()-1, f.result.Through)}
		mark := f.result.Events
		proven, logs, err := f.readProven(ctx, filter, blocks)
		if err == nil {
			span.Succeeded(blocks.Len(), logs)
			next, ranges = proven+1, ranges+1
		} else {
			f.result.Events = mark
			span.Failed(blocks.Len(), err)
			if rpc.Is(err, rpc.TooLarge) && blocks.Len() > 1 {
				continue
			}
			if rpc.Is(err, rpc.TooLarge) {
				err = f.Fail(rpc.Refused, "it refuses eth_getLogs even for one block, so use an endpoint that serves logs (%v)", err)
			}
			if next == f.query.Blocks.From {
				return err
			}
		}
		late := time.Since(started) >= source.EnoughTime && (!f.isSearch() || ranges >= source.EnoughRanges)
		// After an error, what was read is kept; the next fetch meets the error again if it lasts.
		if err != nil || f.result.Len()-before >= source.EnoughEvents || late {
			f.result.Through = next - 1
		}
	}
	if f.isSearch() {
		f.result.Ranges = max(f.result.Ranges, ranges)
	}
	return nil
}

// answer sums up the logs of one call.
type answer struct {
	logs      int
	lastBlock uint64
	// cut is set where the answer may have ended in the middle of the block after lastBlock.
	cut bool
}

// logs adds the events of the blocks, or of the filter's block hash.
func (f *fetch) logs(ctx context.Context, filter filter, blocks chain.Range) (a answer, err error) {
	if filter.BlockHash == nil {
		filter.From, filter.To = quantity(blocks.From), quantity(blocks.To)
	}
	mark := f.result.Events
	err = f.Call(ctx, rpc.Call{Method: "eth_getLogs", Params: []any{filter}, Decode: func(d *jx.Decoder) error {
		return eachLog(d, func(l *Log) error {
			if !blocks.Has(l.Block) {
				return fmt.Errorf("a log of block %d came for blocks %d to %d", l.Block, blocks.From, blocks.To)
			}
			a.logs, a.lastBlock = a.logs+1, max(a.lastBlock, l.Block)
			return f.read(l, &f.result.Events)
		})
	}})
	// Some providers cut an answer at a round number of logs.
	if err == nil && a.logs%1000 == 0 && a.lastBlock > blocks.From {
		a.lastBlock, a.cut = a.lastBlock-1, true
		trimSince(&f.result.Events, mark, a.lastBlock)
	}
	return a, err
}
