// Package tron reads Tron. Its nodes speak Ethereum's JSON-RPC under /jsonrpc, so this is the EVM source,
// with the wallet API beside it for what JSON-RPC gets wrong or lacks.
package tron

import (
	"context"
	"path"

	"github.com/go-faster/jx"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// New makes a source. An endpoint's URL is the base of the node's APIs, with or without /jsonrpc at its end.
func New(network *chain.Network, endpoints []config.Endpoint) (*evm.Source, error) {
	s, err := evm.New(network, endpoints)
	if err != nil {
		return nil, err
	}
	for _, e := range s.Pool().Endpoints {
		if path.Base(e.URL.Path) == "jsonrpc" {
			e.URL = e.URL.JoinPath("..")
		}
		e.URL = e.URL.JoinPath("jsonrpc")
	}
	s.Receipts, s.Finalized = receipts, solidified
	return s, nil
}

// wallet calls the HTTP API beside the endpoint's JSON-RPC.
func wallet(ctx context.Context, e *rpc.Endpoint, method string, body []byte, decode func(*jx.Decoder) error) error {
	return e.Post(ctx, e.URL.JoinPath("..", method), body, 1, decode)
}

// readObject gives member all of an answer's members but its error, which comes with HTTP 200.
func readObject(e *rpc.Endpoint, method string, d *jx.Decoder, member func(*jx.Decoder, []byte) error) error {
	return d.ObjBytes(func(d *jx.Decoder, key []byte) error {
		// The lower case is from a gateway that takes every path for JSON-RPC.
		if string(key) != "Error" && string(key) != "error" {
			return member(d, key)
		}
		failure, err := e.ReadError(d, method)
		if err != nil {
			return err
		}
		return failure
	})
}

// at reads the value at a path of keys, and skips the rest.
func at(read func(*jx.Decoder) error, keys ...string) func(*jx.Decoder, []byte) error {
	return func(d *jx.Decoder, key []byte) error {
		switch {
		case string(key) != keys[0]:
			return d.Skip()
		case len(keys) == 1:
			return read(d)
		}
		return d.ObjBytes(at(read, keys[1:]...))
	}
}

// solidified serves the nodes from before JSON-RPC had the finalized tag.
func solidified(ctx context.Context, e *rpc.Endpoint) (number uint64, err error) {
	const method = "walletsolidity/getnowblock"
	err = wallet(ctx, e, method, []byte("{}"), func(d *jx.Decoder) error {
		return readObject(e, method, d, at(func(d *jx.Decoder) (err error) {
			number, err = d.UInt64()
			return err
		}, "block_header", "raw_data", "number"))
	})
	if err == nil && number == 0 {
		return 0, e.Fail(rpc.Behind, "%s: the node has no solidified block", method)
	}
	return number, err
}
