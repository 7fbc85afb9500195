package evm

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/internal/nodetest"
)

// wireLog is a log as a client of encoding/json would declare it.
type wireLog struct {
	Address, Data, BlockNumber, BlockHash, TransactionHash, LogIndex string
	Topics                                                           []string
	Removed                                                          bool
}

func decodeEvents(s *subscription, answer []byte, events *chain.Events) error {
	return eachLog(jx.DecodeBytes(answer), func(l *Log) error { return s.read(l, events) })
}

func everything() *subscription {
	q := nodetest.Everything(ethereum, 0, 0)
	return subscribe(ethereum, &q)
}

var sampleLog = `{"address":"0xdac17f958d2ee523a2206206994597c13d831ec7","topics":["` + transferTopic.String() + `","` + Word(alice).String() + `","` +
	Word(bob).String() + `"],"data":"` + Word{31: 9}.String() + `","blockNumber":"0x10","blockHash":"` + Word{1}.String() +
	`","transactionHash":"` + Word{2}.String() + `","logIndex":"0x3","blockTimestamp":"0x6ae204d2","removed":false}`

func TestLogForms(t *testing.T) {
	var want chain.Events
	if err := decodeEvents(everything(), []byte("["+sampleLog+"]"), &want); err != nil || len(want.Transfers) != 1 {
		t.Fatal(want, err)
	}
	const same, skipped, refused = 1, 0, -1
	for _, c := range []struct {
		old, with string
		outcome   int
	}{
		{`"0x6ae204d2"`, `1793197266`, same},
		{`"0x6ae204d2"`, `1793197266000`, same},
		{"0xdac17f", "0xdAC17F", same},
		{"0xdac17f", "41dac17f", same},
		{`"removed":false`, `"removed":null,"more":{"a":[1]}`, same},
		{"false", "true", skipped},
		{"0xdac17f", "42dac17f", refused},
		{`"0x10"`, "null", refused},
		{`"0x3"`, `"0xg"`, refused},
	} {
		var got chain.Events
		err := decodeEvents(everything(), []byte("["+strings.Replace(sampleLog, c.old, c.with, 1)+"]"), &got)
		if (err != nil) != (c.outcome == refused) || got.Len() != max(c.outcome, 0) || c.outcome == same && got.Transfers[0] != want.Transfers[0] {
			t.Errorf("%s for %s: %+v, %v", c.with, c.old, got, err)
		}
	}
}

// A decoder is reused from log to log, so nothing of one log may show in the next.
func FuzzLogDecoder(f *testing.F) {
	f.Add([]byte(sampleLog))
	f.Add([]byte(strings.Replace(sampleLog, transferTopic.String(), destroyTopic.String(), 1)))
	f.Add([]byte(`{"address":"a614f803b6fd780986a42c78ec9c7f77e6ded13c","topics":[],"data":"0x0"}`))
	s := everything()
	f.Fuzz(func(t *testing.T, log []byte) {
		var fresh, used LogDecoder
		if err := used.Decode(jx.DecodeStr(sampleLog)); err != nil {
			t.Fatal(err)
		}
		err := fresh.Decode(jx.DecodeBytes(log))
		if usedErr := used.Decode(jx.DecodeBytes(log)); (err == nil) != (usedErr == nil) {
			t.Fatalf("%v when fresh, and %v when used", err, usedErr)
		}
		if err != nil {
			return
		}
		clear(used.Words[used.Len:])
		clear(fresh.Words[fresh.Len:])
		if fresh.Words != used.Words || fresh.Len != used.Len || fresh.Contract != used.Contract || fresh.seen == hasPlace && fresh.At != used.At {
			t.Fatalf("%+v when fresh, and %+v when used", fresh.Log, used.Log)
		}
		var events chain.Events
		if err := s.read(&fresh.Log, &events); err != nil && events.Len() > 0 {
			t.Fatalf("%+v came with %v", events, err)
		}
	})
}

// The source also turns hex into bytes and logs into events, which the structs are spared.
func BenchmarkDecodeLogs(b *testing.B) {
	answer := must(json.Marshal(nodetest.Load[[]struct{ Result json.RawMessage }](b, "ethereum/18000000-getlogs.json.gz")[1].Result))
	s, events := everything(), chain.Events{}
	nodetest.Compare[[]wireLog](b, answer, func() error {
		events.Transfers, events.Approvals = events.Transfers[:0], events.Approvals[:0]
		return decodeEvents(s, answer, &events)
	})
}
