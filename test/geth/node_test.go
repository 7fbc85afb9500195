package geth_test

import (
	"crypto/ecdsa"
	"math/big"
	"net/http/httptest"
	"testing"
	"time"

	"github.com/ethereum/go-ethereum"
	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/core"
	"github.com/ethereum/go-ethereum/core/types"
	"github.com/ethereum/go-ethereum/crypto"
	"github.com/ethereum/go-ethereum/eth"
	"github.com/ethereum/go-ethereum/eth/catalyst"
	"github.com/ethereum/go-ethereum/eth/ethconfig"
	"github.com/ethereum/go-ethereum/eth/filters"
	"github.com/ethereum/go-ethereum/ethclient"
	"github.com/ethereum/go-ethereum/node"
	"github.com/ethereum/go-ethereum/p2p"
	"github.com/ethereum/go-ethereum/params"
	"github.com/ethereum/go-ethereum/rpc"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

const (
	// epoch is the number of blocks by which the simulated beacon chain finalizes.
	epoch = 32
	// rangeLimit makes the source meet the node's own refusals.
	rangeLimit = 10
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

type account struct {
	common.Address
	key *ecdsa.PrivateKey
}

func newAccount(name string) account {
	key := must(crypto.ToECDSA(crypto.Keccak256([]byte(name))))
	return account{crypto.PubkeyToAddress(key.PublicKey), key}
}

func ours(a common.Address) chain.Address { return chain.AddressOf(a[:]) }

// gethNode is a full node in memory, with no peers and no listener but its RPC on loopback.
type gethNode struct {
	t      *testing.T
	url    string
	eth    *eth.Ethereum
	beacon *catalyst.SimulatedBeacon
	client *ethclient.Client
}

func startNode(t *testing.T, funded ...account) *gethNode {
	stack := must(node.New(&node.Config{P2P: p2p.Config{NoDiscovery: true, NoDial: true}}))
	t.Cleanup(func() { _ = stack.Close() })
	settings := ethconfig.Defaults
	settings.SyncMode, settings.Miner.Recommit = ethconfig.FullSync, time.Hour
	settings.Genesis = &core.Genesis{Config: params.AllDevChainProtocolChanges, GasLimit: settings.Miner.GasCeil, Alloc: core.SystemContractAllocs()}
	for _, a := range funded {
		settings.Genesis.Alloc[a.Address] = types.Account{Balance: new(big.Int).Lsh(common.Big1, 100)}
	}
	backend := must(eth.New(stack, &settings))
	logs := filters.NewFilterAPI(filters.NewFilterSystem(backend.APIBackend, filters.Config{RangeLimit: rangeLimit}))
	stack.RegisterAPIs([]rpc.API{{Namespace: "eth", Service: logs}})
	if err := stack.Start(); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(must(stack.RPCHandler()))
	t.Cleanup(server.Close)
	n := &gethNode{t, server.URL, backend, must(catalyst.NewSimulatedBeacon(0, common.Address{}, backend)), ethclient.NewClient(stack.Attach())}
	t.Cleanup(n.client.Close)
	return n
}

func (n *gethNode) head() *types.Header { return n.eth.BlockChain().CurrentBlock() }

// mine makes a block of one transaction.
func (n *gethNode) mine(from account, to *common.Address, data []byte) *types.Receipt {
	n.t.Helper()
	ctx := n.t.Context()
	tx := types.MustSignNewTx(from.key, types.LatestSigner(params.AllDevChainProtocolChanges), &types.DynamicFeeTx{
		ChainID: params.AllDevChainProtocolChanges.ChainID, Nonce: must(n.client.NonceAt(ctx, from.Address, nil)),
		GasTipCap: big.NewInt(params.GWei), GasFeeCap: big.NewInt(100 * params.GWei), Gas: 10_000_000, To: to, Data: data,
	})
	if err := n.client.SendTransaction(ctx, tx); err != nil {
		n.t.Fatal(err)
	}
	receipts := n.eth.BlockChain().GetReceiptsByHash(n.beacon.Commit())
	if len(receipts) != 1 || receipts[0].TxHash != tx.Hash() {
		n.t.Fatalf("block %d has %d transactions, or another one", n.head().Number, len(receipts))
	}
	return receipts[0]
}

func calldata(signature string, args ...any) []byte {
	data := selector(signature)
	for _, arg := range args {
		var word []byte
		switch arg := arg.(type) {
		case int:
			word = big.NewInt(int64(arg)).Bytes()
		case []byte:
			word = arg
		case interface{ Bytes() []byte }:
			word = arg.Bytes()
		}
		data = append(data, common.LeftPadBytes(word, 32)...)
	}
	return data
}

// call mines a transaction that must succeed.
func (n *gethNode) call(from account, to common.Address, signature string, args ...any) {
	n.t.Helper()
	if n.mine(from, &to, calldata(signature, args...)).Status != types.ReceiptStatusSuccessful {
		n.t.Fatalf("%s failed", signature)
	}
}

func (n *gethNode) balance(token common.Address, of account) *big.Int {
	return new(big.Int).SetBytes(must(n.client.CallContract(n.t.Context(), ethereum.CallMsg{To: &token, Data: calldata("balanceOf(address)", of)}, nil)))
}

func (n *gethNode) mineUpTo(number uint64) {
	for n.head().Number.Uint64() < number {
		n.beacon.Commit()
	}
}

// fork makes an older block the head, and forgets the transactions of those after it.
func (n *gethNode) fork(parent *types.Header) {
	n.t.Helper()
	if err := n.beacon.Fork(parent.Hash()); err != nil {
		n.t.Fatal(err)
	}
	if err := n.eth.TxPool().Sync(); err != nil {
		n.t.Fatal(err)
	}
	n.beacon.Rollback()
}
