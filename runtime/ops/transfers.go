package ops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
	"github.com/scanner-operator/scanner-operator/runtime/store"
)

const (
	final   = "final"
	pending = "pending"
)

// TransferPage is a page of one network's transfers.
type TransferPage struct {
	ChainID int64      `json:"chain_id"`
	Items   []Transfer `json:"items" jsonschema:"Newest first."`
	Cursors
	Completeness
}

// Transfer is a movement of a stablecoin.
type Transfer struct {
	TxHash      string    `json:"tx_hash"`
	LogIndex    uint32    `json:"log_index"`
	BlockNumber uint64    `json:"block_number"`
	BlockTime   time.Time `json:"block_time"`
	Payer       string    `json:"payer"`
	Recipient   string    `json:"recipient"`
	Amount      Amount    `json:"amount"`
	Token       string    `json:"token" jsonschema:"The contract or mint."`
	Kind        string    `json:"kind" jsonschema:"transfer, mint or burn."`
	Finality    string    `json:"finality" jsonschema:"final or pending."`
	USDAmount   string    `json:"usd_amount,omitempty" jsonschema:"The amount in dollars, for a coin pegged to the dollar."`
}

// Amount is an exact amount of a token.
type Amount struct {
	Amount   string `json:"amount" jsonschema:"In minor units."`
	Decimals uint8  `json:"decimals"`
	Token    string `json:"token" jsonschema:"The symbol."`
}

func finalityOf(block, lastFinal uint64) string {
	if block <= lastFinal {
		return final
	}
	return pending
}

func renderTransfers(n *screen.Network, lastFinal uint64, rows []chain.Transfer) []Transfer {
	items := make([]Transfer, len(rows))
	contracts := map[*chain.Token]string{}
	for i := range rows {
		t := &rows[i]
		token := n.TokenAt(t.Token)
		if contracts[token] == "" {
			contracts[token] = n.Family.Format(t.Token)
		}
		items[i] = Transfer{
			TxHash: n.Family.FormatTx(t.Tx), LogIndex: t.Index, BlockNumber: t.Block, BlockTime: utc(t.Time),
			Payer: n.Family.Format(t.From), Recipient: n.Family.Format(t.To), Token: contracts[token],
			Amount: Amount{t.Amount.Dec(), token.Decimals, token.Symbol}, Kind: t.Kind.String(), Finality: finalityOf(t.Block, lastFinal),
		}
		if token.Dollar() {
			items[i].USDAmount = token.Coins(items[i].Amount.Amount)
		}
	}
	return items
}

func recentTransfers(ctx context.Context, r *request) (*TransferPage, error) {
	if r.family == "" && r.tx != nil && r.tx.Fits(chain.Solana) &&
		slices.ContainsFunc(r.Networks, func(n *screen.Network) bool { return n.Family == chain.Solana }) {
		r.family = chain.Solana
	}
	n := r.network()
	tokens, err := r.tokens(n)
	if err != nil {
		return nil, err
	}
	q := store.TransferQuery{Page: store.Page{Ascending: r.newer, Limit: r.limit + 1}, Tokens: tokens, Payer: r.payer, Recipient: r.recipient, Tx: r.tx}
	if r.cursor != nil {
		if q.After = &r.cursor.Position; r.cursor.ChainID != n.ID {
			return nil, Refuse(InvalidCursor, "%v", errCursor)
		}
	}
	// One party's history holds all transfers between the two.
	var parties []chain.Address
	if party := cmp.Or(r.payer, r.recipient); party != nil {
		parties = append(parties, *party)
	}
	page := &TransferPage{ChainID: n.ID}
	return page, n.Read(ctx, parties, func(view store.View, basis *screen.Basis) error {
		q.Blocks = r.blocks(view.State())
		rows, err := view.Transfers(ctx, q)
		rows, page.Cursors = paginate(r, rows, func(t *chain.Transfer) cursor { return r.cursorAt(n.ID, t.Time, t.Position()) })
		page.Items, page.Completeness = renderTransfers(n, view.State().Final.Number, rows), completenessOf(basis)
		return err
	})
}

// blocks is the part of the kept history that the call asks for.
func (r *request) blocks(state *store.State) chain.Range {
	blocks := state.Kept()
	if r.block > 0 {
		blocks = blocks.Intersect(chain.Range{From: r.block, To: r.block})
	}
	switch r.finality {
	case final:
		return blocks.Intersect(chain.Range{To: state.Final.Number})
	case pending:
		return blocks.Intersect(chain.Since(state.Final.Number + 1))
	}
	return blocks
}
