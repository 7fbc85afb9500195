package devnet

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// answerer answers one call. An error that is no *Error means invalid parameters.
type answerer struct {
	view
	fault Fault
}

func (a answerer) dispatch(method string, params []json.RawMessage) (any, error) {
	switch method {
	case "eth_chainId":
		return quantity(a.node.opts.ChainID), nil
	case "eth_blockNumber":
		return quantity(a.head), nil
	case "eth_getBlockByNumber", "eth_getBlockByHash":
		var ref string
		var full bool
		if err := decodeParams(params, &ref, &full); err != nil {
			return nil, err
		}
		if isHash(ref) != (method == "eth_getBlockByHash") {
			return nil, fmt.Errorf("invalid argument 0: %s does not take %q", method, ref)
		}
		b, err := a.find(ref)
		if b == nil {
			return nil, err
		}
		return header(b, full), nil
	case "eth_getBlockReceipts":
		var ref string
		if err := decodeParams(params, &ref); err != nil {
			return nil, err
		}
		b, err := a.find(ref)
		if b == nil {
			return nil, err
		}
		return a.receipts(b), nil
	case "eth_getLogs":
		var f filter
		if err := decodeParams(params, &f); err != nil {
			return nil, err
		}
		return a.getLogs(f)
	case "eth_call":
		return a.call(params)
	}
	return nil, &Error{Code: -32601, Message: fmt.Sprintf("the method %s does not exist/is not available", method)}
}

func decodeParams(params []json.RawMessage, into ...any) error {
	if len(params) != len(into) {
		return fmt.Errorf("%d arguments, want %d", len(params), len(into))
	}
	for i, param := range params {
		if err := json.Unmarshal(param, into[i]); err != nil {
			return fmt.Errorf("invalid argument %d: %w", i, err)
		}
	}
	return nil
}

func isHash(ref string) bool { return len(ref) == 66 }

// height resolves a tag or a number.
func (v view) height(ref string) (uint64, error) {
	if v.node.tron && (ref == "safe" || ref == "pending") {
		return 0, fmt.Errorf("TAG %s not supported", ref)
	}
	switch ref {
	case "latest", "pending":
		return v.head, nil
	case "safe":
		return v.below(v.finality / 2), nil
	case "finalized":
		return v.below(v.finality), nil
	case "earliest":
		return 0, nil
	}
	digits, prefixed := strings.CutPrefix(ref, "0x")
	number, err := strconv.ParseUint(digits, 16, 63)
	if err != nil || !prefixed || len(digits) > 1 && digits[0] == '0' {
		return 0, fmt.Errorf("invalid block number %q", ref)
	}
	return number, nil
}

// find resolves a tag, a number or a hash. A block that this node lacks is nil.
func (v view) find(ref string) (*Block, error) {
	if isHash(ref) {
		var hash Hash
		if err := hash.UnmarshalText([]byte(ref)); err != nil {
			return nil, err
		}
		return v.blockByHash(hash), nil
	}
	number, err := v.height(ref)
	if err != nil {
		return nil, err
	}
	return v.block(number), nil
}

// heights tells a hook which blocks a call is about. Bad parameters are reported when it is answered.
func (v view) heights(req request) (from, to uint64) {
	var f filter
	var ref string
	switch {
	case req.Method == "eth_getLogs" && decodeParams(req.Params, &f) == nil:
		if ref = f.BlockHash; ref == "" {
			from, to, _ = f.span(v)
			return from, to
		}
	case (strings.HasPrefix(req.Method, "eth_getBlock") || req.Method == TronInfos) && len(req.Params) > 0:
		_ = json.Unmarshal(req.Params[0], &ref)
	}
	from, _ = v.height(ref)
	if b, _ := v.find(ref); b != nil {
		from = b.Number
	}
	return from, from
}

// anyOf is one value or a list of alternatives. Empty, or with a null among them, it matches everything.
type anyOf[T comparable] map[T]bool

func (s *anyOf[T]) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	var values []*T
	if err := json.Unmarshal(data, &values); err != nil || slices.Contains(values, nil) {
		return err
	}
	*s = make(anyOf[T], len(values))
	for _, value := range values {
		(*s)[*value] = true
	}
	return nil
}

func (s anyOf[T]) matches(value T) bool { return len(s) == 0 || s[value] }

type filter struct {
	FromBlock, ToBlock, BlockHash string
	Address                       anyOf[hexAddress]
	Topics                        []anyOf[Hash]
}

func (f filter) span(v view) (from, to uint64, err error) {
	if from, err = v.height(cmp.Or(f.FromBlock, "latest")); err == nil {
		to, err = v.height(cmp.Or(f.ToBlock, "latest"))
	}
	return from, to, err
}

func (f filter) matches(l *Log) bool {
	if len(f.Topics) > len(l.Topics) || !f.Address.matches(hexAddress(l.Address)) {
		return false
	}
	for i, topics := range f.Topics {
		if !topics.matches(l.Topics[i]) {
			return false
		}
	}
	return true
}

func (a answerer) getLogs(f filter) (any, error) {
	blocks, err := a.selected(f)
	if err != nil {
		return nil, err
	}
	out, count := []byte("["), 0
	for _, b := range blocks {
		logs := a.logsOf(b)
		for i := range logs {
			if !f.matches(&logs[i]) {
				continue
			}
			if count++; count > 1 {
				out = append(out, ',')
			}
			if limit := a.node.opts.MaxResults; limit > 0 && count > limit {
				return nil, &Error{Code: -32005, Message: fmt.Sprintf("query returned more than %d results", limit)}
			}
			out = a.appendLog(out, b, &logs[i])
		}
	}
	return json.RawMessage(append(out, ']')), nil
}

func (a answerer) selected(f filter) ([]*Block, error) {
	if f.BlockHash != "" {
		if f.FromBlock != "" || f.ToBlock != "" || !isHash(f.BlockHash) {
			return nil, &Error{Code: -32602, Message: "invalid argument 0: give either a blockHash or fromBlock and toBlock"}
		}
		b, err := a.find(f.BlockHash)
		if b == nil && a.node.tron {
			return nil, &Error{Code: -32602, Message: "invalid blockHash"}
		}
		if b == nil {
			return nil, cmp.Or[error](err, &Error{Code: -32000, Message: "unknown block"})
		}
		return []*Block{b}, nil
	}
	from, to, err := f.span(a.view)
	// java-tron never refuses blocks that it lacks.
	lagging := a.fault.Head != 0 || a.node.tron
	switch limit := a.node.opts.MaxRange; {
	case err != nil:
		return nil, err
	case from > to && !lagging:
		return nil, &Error{Code: -32602, Message: "invalid block range params"}
	case to > a.head && !lagging:
		return nil, &Error{Code: -32602, Message: "block range extends beyond current head block"}
	case limit > 0 && to >= from+limit && a.node.tron:
		return nil, fmt.Errorf("exceed max block range: %d", limit)
	case limit > 0 && to >= from+limit:
		return nil, fmt.Errorf("exceed maximum block range %d", limit)
	}
	return a.between(from, to), nil
}

func (a answerer) logsOf(b *Block) []Log {
	if a.fault.Logs == nil {
		return b.Logs
	}
	return a.fault.Logs(slices.Clone(b.Logs))
}

func (a answerer) call(params []json.RawMessage) (any, error) {
	var message struct {
		To          hexAddress
		Data, Input hexBytes
	}
	ref := "latest"
	if err := decodeParams(params, []any{&message, &ref}[:min(max(len(params), 1), 2)]...); err != nil {
		return nil, err
	}
	if a.node.tron && ref != "latest" {
		return nil, errors.New("only the tag latest is supported")
	}
	b, err := a.find(ref)
	if b == nil {
		return nil, cmp.Or[error](err, &Error{Code: -32000, Message: "header not found"})
	}
	if message.Input != nil {
		message.Data = message.Input
	}
	contract := chain.Address(message.To)
	result, ok := a.storageAt(b.Number, contract).read(contract, message.Data)
	if !ok {
		return nil, &Error{Code: -32000, Message: "execution reverted"}
	}
	return hexBytes(result), nil
}
