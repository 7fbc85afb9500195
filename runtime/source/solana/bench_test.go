package solana

import (
	"encoding/json"
	"slices"
	"testing"
)

// The plain structs hold only the fields that the decoder uses. K is a key: a string, or jsonParsed's object.
type (
	plainBlock[K any] struct {
		ParentSlot, BlockTime uint64
		Transactions          []struct {
			Meta struct {
				Err               any
				InnerInstructions []struct {
					Index        int
					Instructions []plainInstruction
				}
				LoadedAddresses                     struct{ Writable, Readonly []string }
				PreTokenBalances, PostTokenBalances []struct {
					AccountIndex  int
					Mint, Owner   string
					UITokenAmount struct{ Amount string }
				}
			}
			Transaction struct {
				Signatures []string
				Message    struct {
					AccountKeys  []K
					Instructions []plainInstruction
				}
			}
		}
	}
	plainInstruction struct {
		ProgramIDIndex   int
		ProgramID, Data  string
		Accounts, Parsed json.RawMessage
	}
)

// BenchmarkBlock compares the decoder, which goes on to make events, with encoding/json, which only fills structs.
func BenchmarkBlock(b *testing.B) {
	b.Run("recorded", func(b *testing.B) {
		compare[struct{ Pubkey string }](b, recordedBlock(b, "solana/block-110130000.json.gz"))
	})
	// The worst case: every transaction moves a stablecoin.
	b.Run("dense", func(b *testing.B) {
		var txs [][]byte
		for _, name := range []string{"usdc-transfer", "swap-sol-to-token", "swap-token-to-token"} {
			var one struct{ Transactions []json.RawMessage }
			if err := json.Unmarshal(recordedBlock(b, "solana/tx-"+name+".json"), &one); err != nil {
				b.Fatal(err)
			}
			txs = append(txs, one.Transactions[0])
		}
		compare[string](b, blockOf(slices.Repeat(txs, 100)...))
	})
}

func compare[K any](b *testing.B, data []byte) {
	b.Run("source", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			mustDecode(b, data)
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		b.SetBytes(int64(len(data)))
		for b.Loop() {
			if err := json.Unmarshal(data, new(plainBlock[K])); err != nil {
				b.Fatal(err)
			}
		}
	})
}
