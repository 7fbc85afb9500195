// Package decoding times the Solana and Tron decoders on the recordings, beside encoding/json into structs.
// Each side goes from a node's answer to a list of transfers.
package decoding

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	goruntime "runtime"
	"slices"
	"time"

	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/test/bench/internal/target"
)

type transfer struct {
	tx              chain.TxID
	token, from, to chain.Address
	amount          uint256.Int
}

type decoder func(answer []byte) ([]transfer, error)

// race is one answer with its two decoders.
type race struct {
	name         string
	answer       []byte
	ours, theirs decoder
}

const (
	goal = 4
	// raceTime is for both sides together.
	raceTime = 2 * time.Second
)

// Measure gives one row for each recording, in MB a second.
func Measure(ctx context.Context, out io.Writer) (rows []target.Row, err error) {
	dir := os.Getenv(recorded.Env)
	if dir == "" {
		_, err := fmt.Fprintf(out, "Decoding was not measured: set %s to the folder that holds the recordings in data/.\n", recorded.Env)
		return nil, err
	}
	races, err := load(dir)
	if err != nil {
		return nil, err
	}
	for _, r := range races {
		if err := errors.Join(ctx.Err(), r.check()); err != nil {
			return nil, err
		}
		rows = append(rows, r.run())
	}
	return rows, nil
}

func (r race) check() error {
	ours, ourErr := r.ours(r.answer)
	theirs, theirErr := r.theirs(r.answer)
	if err := errors.Join(ourErr, theirErr); err != nil {
		return fmt.Errorf("%s: %w", r.name, err)
	}
	if len(ours) == 0 || !slices.Equal(ours, theirs) {
		return fmt.Errorf("%s: the source's %d transfers are not the %d of encoding/json", r.name, len(ours), len(theirs))
	}
	return nil
}

// run lets the sides take turns and keeps the best turn of each, which other work on the machine disturbs least.
func (r race) run() target.Row {
	var best [2]float64
	for started := time.Now(); time.Since(started) < raceTime; {
		for side, decode := range []decoder{r.ours, r.theirs} {
			goruntime.GC() // so that neither collects the other's garbage
			turn := time.Now()
			_, _ = decode(r.answer) // check has seen the result
			best[side] = max(best[side], float64(len(r.answer))/1e6/time.Since(turn).Seconds())
		}
	}
	return target.Row{What: "Decoding " + r.name + ", MB a second", Beside: "encoding/json into structs", Ours: best[0], Theirs: best[1], AtLeast: goal}
}

func load(dir string) ([]race, error) {
	var failures []error
	read := func(name string) []byte {
		data, err := readResult(filepath.Join(dir, "data", name))
		failures = append(failures, err)
		return data
	}
	list := func(times int, members ...[]byte) []byte {
		return bytes.Join(slices.Repeat(members, times), []byte(","))
	}
	block := read("solana/block-110130000.json.gz")
	dense := fmt.Appendf(nil, `{"transactions":[%s],"parentSlot":1,"blockTime":1700000000}`,
		list(100, read("solana/tx-usdc-transfer.json"), read("solana/tx-swap-sol-to-token.json"), read("solana/tx-swap-token-to-token.json")))
	// No whole Tron block is recorded, so this one repeats the recorded infos: mostly plain transfers, as on the chain.
	var pair [2]json.RawMessage
	failures = append(failures, json.Unmarshal(read("tron/67325788-txinfo.json"), &pair))
	infos := fmt.Appendf(nil, "[%s,%s]", list(150, pair[0]), list(3, pair[1], read("tron/txinfo-swap.json")))
	return []race{
		{"a Solana block", block, solanaSource, solanaStructs[parsedKey]},
		{"a Solana block of only stablecoin transactions", dense, solanaSource, solanaStructs[plainKey]},
		{"a Tron block", infos, tronSource, tronStructs},
	}, errors.Join(failures...)
}

// readResult gives a recording without its JSON-RPC envelope, and without spaces, as a node sends it.
func readResult(path string) ([]byte, error) {
	file, err := recorded.Unpack(path)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(file)
	if err := errors.Join(err, file.Close()); err != nil {
		return nil, err
	}
	var envelope struct{ Result json.RawMessage }
	if json.Unmarshal(data, &envelope) == nil && bytes.HasPrefix(envelope.Result, []byte("{")) {
		data = envelope.Result
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, data)
	return compact.Bytes(), err
}
