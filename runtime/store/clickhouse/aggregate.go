package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// spilling lets a query that outgrows 1 GB go on on disk.
var spilling = url.Values{
	"max_bytes_before_external_group_by": {"1000000000"}, "max_bytes_before_external_sort": {"1000000000"},
	"distributed_aggregation_memory_efficient": {"1"},
}

// bothWays is what an address received, and then what it paid.
var bothWays = tally("got", "paid = 0") + ", " + tally("gave", "paid = 1")

// tallies reads tallies, and remembers whether one had too many rows to be exact.
type tallies struct{ err error }

func (t *tallies) read(r *row) store.Tally {
	count := r.uint64()
	if count >= 1<<31 {
		t.err = errors.New("a sum is of 2^31 transfers or more, which ClickHouse cannot add exactly")
	}
	return store.Tally{Count: count, Sum: r.sum()}
}

// Totals implements store.View.
func (v *view) Totals(ctx context.Context, addresses []chain.Address, from uint64) ([][]store.Total, error) {
	var sums tallies
	totals := make([][]store.Total, 0, len(addresses))
	for group := range slices.Chunk(addresses, addressesAtOnce) {
		rows, err := v.read(ctx, "address, token, min(block), max(block), "+bothWays, 2*v.addressSize+16+2*tallyWidth, selection{
			table: sides, blocks: chain.Since(from), where: []string{v.addressIn("address", group...), "moves = 1"},
			rest: " GROUP BY address, token ORDER BY min(block), token",
		})
		if err != nil {
			return nil, err
		}
		of := map[chain.Address][]store.Total{}
		for _, r := range rows {
			address, total := v.address(&r), store.Total{Token: v.address(&r), First: r.uint64(), Last: r.uint64()}
			got, gave := sums.read(&r), sums.read(&r)
			total.In, total.CountIn, total.Out, total.CountOut = got.Sum, got.Count, gave.Sum, gave.Count
			of[address] = append(of[address], total)
		}
		for _, address := range group {
			totals = append(totals, of[address])
		}
	}
	return totals, sums.err
}

// Volumes implements store.View.
func (v *view) Volumes(ctx context.Context, from uint64) (volumes []store.Volume, err error) {
	rows, err := v.read(ctx, "toInt64(intDiv(time, 86400)) AS day, token, kind, moves, "+tally("moved", "mark = 0"), 10+v.addressSize+tallyWidth, selection{
		table: transfers, blocks: chain.Since(from), rest: " GROUP BY day, token, kind, moves ORDER BY day, token",
	})
	var sums tallies
	for _, r := range rows {
		day, token, kind, moves, sum := int64(r.uint64()), v.address(&r), chain.TransferKind(r.uint8()), r.uint8() == 1, sums.read(&r)
		if n := len(volumes); n == 0 || volumes[n-1].Day != day || volumes[n-1].Token != token {
			volumes = append(volumes, store.Volume{Day: day, Token: token})
		}
		volumes[len(volumes)-1].Add(kind, moves, &sum)
	}
	return volumes, errors.Join(err, sums.err)
}

// Rank makes three queries for each window.
func (v *view) Rank(ctx context.Context, tokens []*chain.Token, from []uint64, places int) ([]store.Ranking, error) {
	rankings := make([]store.Ranking, len(from))
	for i := range rankings {
		rankings[i].Tokens = make([]store.TokenRanking, len(tokens))
		r := ranker{view: v, Ranking: &rankings[i], tokens: tokens, places: places, organic: selection{
			blocks: chain.Since(from[i]), where: []string{"moves = 1", numberIn("kind", uint64(chain.Payment)), v.tokenIn(tokens...)}, settings: spilling,
		}}
		for _, step := range []func(context.Context) error{r.countActive, r.rankAddresses, r.rankRoutes} {
			if err := step(ctx); err != nil {
				return nil, err
			}
		}
	}
	return rankings, nil
}

type ranker struct {
	*view
	*store.Ranking
	tokens  []*chain.Token
	places  int
	organic selection
}

func (k *ranker) countActive(ctx context.Context) error {
	inner, outer := []string{"address"}, []string{"count()"}
	for i, token := range k.tokens {
		inner, outer = append(inner, fmt.Sprintf("max(%s) AS has%d", k.tokenIn(token), i)), append(outer, fmt.Sprintf("sum(has%d)", i))
	}
	s := k.organic
	s.table, s.inner, s.rest = sides, strings.Join(inner, ", "), " GROUP BY address"
	rows, err := k.read(ctx, strings.Join(outer, ", "), 8*len(outer), s)
	for _, r := range rows {
		k.Active = r.uint64()
		for i := range k.Tokens {
			k.Tokens[i].Active = r.uint64()
		}
	}
	return err
}

// leaders reads the largest groups of each token, by the named tallies in the columns.
func (k *ranker) leaders(ctx context.Context, t table, parties []string, columns string, names []string, visit func(*store.TokenRanking, *row, *tallies)) error {
	s, keys := k.organic, strings.Join(parties, ", ")
	s.table, s.rest = t, fmt.Sprintf(" GROUP BY token, %s ORDER BY %s, %[1]s LIMIT %[3]d BY token", keys, largestFirst(names...), k.places)
	rows, err := k.read(ctx, "token, "+keys+", "+columns, (1+len(parties))*k.addressSize+len(names)*tallyWidth, s)
	var sums tallies
	for _, r := range rows {
		if place := placeOf(k.tokens, k.address(&r)); place >= 0 {
			visit(&k.Tokens[place], &r, &sums)
		}
	}
	return errors.Join(err, sums.err)
}

func (k *ranker) rankAddresses(ctx context.Context) error {
	return k.leaders(ctx, sides, []string{"address"}, bothWays, []string{"got", "gave"}, func(t *store.TokenRanking, r *row, sums *tallies) {
		t.Addresses = append(t.Addresses, store.Leader{Address: k.address(r), In: sums.read(r), Out: sums.read(r)})
	})
}

func (k *ranker) rankRoutes(ctx context.Context) error {
	return k.leaders(ctx, transfers, []string{"payer", "recipient"}, tally("moved", "mark = 0"), []string{"moved"}, func(t *store.TokenRanking, r *row, sums *tallies) {
		t.Routes = append(t.Routes, store.Route{Payer: k.address(r), Recipient: k.address(r), Tally: sums.read(r)})
	})
}
