package pebble

import (
	"encoding/binary"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

// formatVersion is raised by any change to a key or a value. docs/storage.md describes the format.
const formatVersion = 2

// Every key starts with one of these. Numbers in keys are big-endian. A page is a fixed run of
// blocks, of up to an hour. Addresses take 20 bytes, or 32 on Solana.
const (
	tagBlock           = 'b' // block → its transfers
	tagPostings        = 'c' // address, page → the address's entries in that page
	tagAct             = 'f' // position → act
	tagMeta            = 'm' // → format version, chain id, page size, token ids, salt
	tagApproval        = 'o' // position → approval
	tagApprovalByOwner = 'p' // owner, token, mechanism, slot, position → approval
	tagStep            = 'q' // position → multisig step
	tagState           = 's' // → store.State
	tagMerged          = 'u' // → the ledger's size after the last merge of its indexes
	tagVolume          = 'v' // page → totals per day and token
	tagTx              = 'x' // transaction digest, block → nothing
)

const (
	// txDigestSize makes one lookup in a thousand read a block in vain, at a billion transactions.
	txDigestSize = 5
	positionSize = 8 + 4 + 8
)

func numberKey(tag byte, n uint64) []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 9), tag), n)
}

// trailingNumber reads the block or page that a key ends in.
func trailingNumber(key []byte) uint64 { return binary.BigEndian.Uint64(key[len(key)-8:]) }

func (f *format) appendAddress(key []byte, a *chain.Address) []byte {
	return append(key, a[32-f.addressSize:]...)
}

// postingsKey has a 4-byte page: there is about one such key for each transfer, so bytes count.
func (f *format) postingsKey(key []byte, a *chain.Address, page uint64) []byte {
	return binary.BigEndian.AppendUint32(f.appendAddress(append(key[:0], tagPostings), a), uint32(min(page, math.MaxUint32)))
}

func pageOfPostings(key []byte) uint64 { return uint64(binary.BigEndian.Uint32(key[len(key)-4:])) }

// peerSize leaves about one walk in a hundred million with two counterparties that it cannot tell apart.
const peerSize = 6

func (f *format) peerOf(a *chain.Address) store.Peer {
	var salted [8 + len(a)]byte
	binary.BigEndian.PutUint64(salted[:], f.Salt)
	copy(salted[8:], a[:])
	return store.Peer(xxhash.Sum64(salted[:]) >> (64 - 8*peerSize))
}

func txDigest(tx *chain.TxID) uint64 { return xxhash.Sum64(tx[:]) >> (64 - 8*txDigestSize) }

func appendTxDigest(key []byte, digest uint64) []byte {
	return binary.BigEndian.AppendUint32(append(key, byte(digest>>32)), uint32(digest))
}

// txKey writes the block as its length and its significant bytes, which sorts as the number does.
func txKey(key []byte, digest, block uint64) []byte {
	size := widthOf(block)
	return appendWide(append(appendTxDigest(append(key[:0], tagTx), digest), byte(size)), block, size)
}

func blockOfTx(key []byte) uint64 { return readWide(key[2+txDigestSize:]) }

func appendPosition(key []byte, p chain.Position) []byte {
	key = binary.BigEndian.AppendUint64(key, p.Block)
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(key, p.Index), p.Tie)
}

// prefixEnd is the first key past all that start with the prefix. Tags are below 0xff, so there is one.
func prefixEnd(prefix []byte) []byte {
	end := append([]byte(nil), prefix...)
	for end[len(end)-1] == 0xff {
		end = end[:len(end)-1]
	}
	end[len(end)-1]++
	return end
}
