//go:build e2e

package e2e

import (
	"cmp"
	"fmt"
	"math/big"
	"testing"

	"github.com/scanner-operator/scanner-operator/test/e2e/harness"
)

// The answers are read into types of the tests' own, so that a renamed field fails here as it would in a client.

type transfer struct {
	TxHash      string `json:"tx_hash"`
	LogIndex    int    `json:"log_index"`
	BlockNumber int64  `json:"block_number"`
	BlockTime   string `json:"block_time"`
	Payer       string `json:"payer"`
	Recipient   string `json:"recipient"`
	Amount      struct {
		Amount string `json:"amount"`
		Token  string `json:"token"`
	} `json:"amount"`
}

type listCounts struct {
	EVM    int `json:"evm_count"`
	Tron   int `json:"tron_count"`
	Solana int `json:"solana_count"`
	Total  int `json:"total"`
}

type tokenTotal struct {
	Count int
	Sum   string
}

// ask calls a skill that must answer.
func ask[T any](t *testing.T, call harness.Caller, skill string, params harness.Object) T {
	t.Helper()
	object, err := call(t.Context(), skill, params)
	if err != nil {
		t.Fatal(err)
	}
	answer, err := harness.As[T](object)
	if err != nil {
		t.Fatalf("%s: %v in %v", skill, err, object)
	}
	return answer
}

// allTransfers reads the default network's feed to its end, in pages small enough to need the cursor.
func allTransfers(t *testing.T, call harness.Caller) []transfer {
	t.Helper()
	type page struct {
		Items      []transfer `json:"items"`
		NextCursor string     `json:"next_cursor"`
	}
	var all []transfer
	params := harness.Object{"limit": 50}
	for range 1000 {
		p := ask[page](t, call, "get-recent-transactions", params)
		all = append(all, p.Items...)
		if p.NextCursor == "" {
			return all
		}
		params["cursor"] = p.NextCursor
	}
	t.Fatal("the feed does not end")
	return nil
}

func totalsByToken(t *testing.T, transfers []transfer) map[string]tokenTotal {
	t.Helper()
	totals := map[string]tokenTotal{}
	for _, transfer := range transfers {
		total := totals[transfer.Amount.Token]
		sum, _ := new(big.Int).SetString(cmp.Or(total.Sum, "0"), 10)
		amount, ok := new(big.Int).SetString(transfer.Amount.Amount, 10)
		if !ok {
			t.Fatalf("%+v: the amount is not a whole number", transfer)
		}
		totals[transfer.Amount.Token] = tokenTotal{total.Count + 1, sum.Add(sum, amount).String()}
	}
	return totals
}

// waitSynced waits until the default network is at its head, with its history filled and the list loaded.
func waitSynced(t *testing.T, call harness.Caller) {
	t.Helper()
	harness.Eventually(t, "the network to sync", func() error {
		status, err := call(t.Context(), "get-sync-status", harness.Object{})
		if err == nil && status["synced"] != true {
			return fmt.Errorf("its status is %v", status)
		}
		return err
	})
}
