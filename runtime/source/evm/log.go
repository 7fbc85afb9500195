package evm

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Word is a topic, a hash or 32 bytes of data.
type Word [32]byte

func (w Word) String() string { return "0x" + hex.EncodeToString(w[:]) }

// MarshalText writes the word as nodes take it.
func (w Word) MarshalText() ([]byte, error) { return []byte(w.String()), nil }

// Address is the word's last 20 bytes. Tron's calldata has a prefix before them.
func (w *Word) Address() chain.Address { return chain.AddressOf(w[12:]) }

// Log is a contract's event.
type Log struct {
	chain.At
	Contract chain.Address
	// Words holds the topics, then the start of the data: every argument that we read is among the first few,
	// whether the contract indexes it or not.
	Words [6]Word
	Len   int
}

// LogDecoder reads logs one after another into Log, and reuses what neighbours have in common.
type LogDecoder struct {
	Log
	topics, dataWords int
	data              [len(Log{}.Words)]Word
	blockHash         []byte
	blockFork         chain.Fork
	removed           bool
	seen              uint8
}

// The members without which a log cannot be placed.
const (
	hasBlock = 1 << iota
	hasHash
	hasIndex
	hasTx
	hasAddress
	hasPlace = hasAddress<<1 - 1
)

// Decode reads one log, in JSON-RPC's form or in Tron's, which has only the address, the topics and the data.
func (l *LogDecoder) Decode(d *jx.Decoder) error {
	l.topics, l.dataWords, l.seen, l.removed, l.Time, l.Contract = 0, 0, 0, false, 0, chain.Address{}
	if err := d.ObjBytes(l.member); err != nil {
		return err
	}
	l.Len = l.topics + copy(l.Words[l.topics:], l.data[:l.dataWords])
	if l.topics == 0 {
		l.Len = 0
	}
	return nil
}

func (l *LogDecoder) member(d *jx.Decoder, key []byte) (err error) {
	if d.Next() == jx.Null {
		return d.Null()
	}
	var n uint64
	switch string(key) {
	case "address":
		l.seen |= hasAddress
		return l.readContract(d)
	case "topics":
		return d.Arr(l.topic)
	case "data":
		return l.readData(d)
	case "blockNumber":
		l.seen |= hasBlock
		l.Block, err = readQuantity(d)
	case "blockHash":
		l.seen |= hasHash
		return l.readFork(d)
	case "blockTimestamp":
		n, err = readQuantity(d)
		l.Time = unixSeconds(n)
	case "transactionHash":
		l.seen |= hasTx
		return ReadHex(d, l.Tx[:32])
	case "logIndex":
		l.seen |= hasIndex
		n, err = readQuantity(d)
		l.Index = uint32(min(n, math.MaxUint32))
	case "removed":
		l.removed, err = d.Bool()
	default:
		return d.Skip()
	}
	return err
}

func (l *LogDecoder) readContract(d *jx.Decoder) error {
	digits, err := readDigits(d)
	if err != nil {
		return err
	}
	if len(digits) == 42 { // Tron's own form
		digits = bytes.TrimPrefix(digits, []byte("41"))
	}
	return decodeHex(l.Contract[12:], digits)
}

func (l *LogDecoder) topic(d *jx.Decoder) error {
	if l.topics++; l.topics > 4 {
		return errors.New("a log has more than four topics")
	}
	return ReadHex(d, l.Words[l.topics-1][:])
}

func (l *LogDecoder) readData(d *jx.Decoder) error {
	digits, err := readDigits(d)
	for l.dataWords = 0; err == nil && len(digits) >= 64 && l.dataWords < len(l.data); l.dataWords++ {
		_, err = hex.Decode(l.data[l.dataWords][:], digits[:64])
		digits = digits[64:]
	}
	return err
}

func (l *LogDecoder) readFork(d *jx.Decoder) error {
	digits, err := readDigits(d)
	if err == nil && (l.blockHash == nil || string(digits) != string(l.blockHash)) {
		var hash Word
		if err = decodeHex(hash[:], digits); err == nil {
			l.blockHash, l.blockFork = append(l.blockHash[:0], digits...), chain.ForkOf(hash[:])
		}
	}
	l.Fork = l.blockFork
	return err
}

// eachLog reads an array of JSON-RPC logs, and skips those that a reorg removed.
func eachLog(d *jx.Decoder, visit func(*Log) error) error {
	var l LogDecoder
	return d.Arr(func(d *jx.Decoder) error {
		if err := l.Decode(d); err != nil || l.removed {
			return err
		}
		if l.seen != hasPlace {
			return errors.New("a log lacks its address, block, index or transaction")
		}
		return visit(&l.Log)
	})
}

// unixSeconds takes milliseconds too, which some Tron nodes give.
func unixSeconds(n uint64) int64 {
	if n > 1e11 {
		n /= 1000
	}
	return int64(min(n, 1e11))
}

func readDigits(d *jx.Decoder) ([]byte, error) {
	text, err := d.StrBytes()
	if len(text) >= 2 && text[0] == '0' && text[1] == 'x' {
		text = text[2:]
	}
	return text, err
}

// ReadHex reads a string of exactly as many bytes, with or without 0x.
func ReadHex(d *jx.Decoder, into []byte) error {
	digits, err := readDigits(d)
	if err != nil {
		return err
	}
	return decodeHex(into, digits)
}

func decodeHex(into, digits []byte) error {
	if len(digits) != 2*len(into) {
		return fmt.Errorf("%d hex digits stand where %d belong", len(digits), 2*len(into))
	}
	_, err := hex.Decode(into, digits)
	return err
}

// readQuantity takes a JSON number too, as some nodes give blockTimestamp.
func readQuantity(d *jx.Decoder) (uint64, error) {
	if d.Next() == jx.Number {
		return d.UInt64()
	}
	digits, err := readDigits(d)
	if err != nil {
		return 0, err
	}
	return strconv.ParseUint(string(digits), 16, 63)
}

func quantity(n uint64) string { return "0x" + strconv.FormatUint(n, 16) }

func hexAddress(a chain.Address) string { return chain.EVM.Format(a) }
