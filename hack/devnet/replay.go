package devnet

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"time"

	"github.com/scanner-operator/scanner-operator/internal/recorded"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// The recorded blocks of Ethereum that Replay holds.
const (
	ReplayFirst = 14_000_000
	ReplayLast  = 14_000_012
)

// recordedBlock is a block as web3.js gives it, with each transaction's receipt.
type recordedBlock struct {
	Number           uint64
	Hash, ParentHash Hash
	Timestamp        int64
	Transactions     []struct {
		Hash    Hash
		Receipt struct {
			Logs []struct {
				Address  hexAddress
				Topics   []Hash
				Data     hexBytes
				LogIndex uint64
			}
		}
	}
}

// Replay makes an Ethereum node of the recorded blocks in sharedDir/data/ethereum/run, with all their logs
// and their real hashes and times. Its head is final. Earlier blocks are empty, and more can be mined.
func Replay(sharedDir string) (*Node, error) {
	var n *Node
	for number := uint64(ReplayFirst); number <= ReplayLast; number++ {
		b, err := readBlock(filepath.Join(sharedDir, "data", "ethereum", "run", fmt.Sprintf("%d.json.gz", number)))
		if err != nil {
			return nil, err
		}
		if n == nil {
			n = New(Options{Head: number - 1, HeadTime: b.Time.Add(-12 * time.Second)})
			n.anchor = b.Parent
		}
		if b.Number != number || b.Parent != n.Head().Hash {
			return nil, fmt.Errorf("the recording of block %d does not follow the one before it", number)
		}
		n.append(b)
	}
	return n, nil
}

func readBlock(path string) (*Block, error) {
	file, err := recorded.Unpack(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var r recordedBlock
	if err := json.NewDecoder(file).Decode(&r); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	b := newBlock(r.Number, r.Hash, r.ParentHash, time.Unix(r.Timestamp, 0))
	for i, tx := range r.Transactions {
		b.Txs = append(b.Txs, tx.Hash)
		for _, l := range tx.Receipt.Logs {
			b.Logs = append(b.Logs, Log{
				Address: chain.Address(l.Address), Topics: l.Topics, Data: l.Data,
				Block: r.Number, Tx: tx.Hash, TxIndex: uint64(i), Index: l.LogIndex,
			})
		}
	}
	return b, nil
}
