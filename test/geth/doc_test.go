// Package geth_test runs the EVM source, the ingest loop and the store against a real go-ethereum node.
// It is a module of its own because go-ethereum is LGPL, and must stay out of the one that is shipped.
package geth_test
