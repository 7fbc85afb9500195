package call

import (
	"context"
	"encoding/json"
	"net/http"

	"github.com/scanner-operator/scanner-operator/runtime/link"
	"github.com/scanner-operator/scanner-operator/runtime/link/share"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

// ServeExchange is the index's end of the replicas' exchange.
func ServeExchange(w http.ResponseWriter, r *http.Request, board share.Exchanger) {
	var report share.Report
	if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, share.MaxReport)).Decode(&report); err != nil {
		Refuse(w, ops.Refuse(ops.BadRequest, "unreadable report: %v", err))
		return
	}
	news, err := board.Exchange(r.Context(), report)
	if err != nil {
		Refuse(w, ops.AsError(err))
		return
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(news) // the front asks again
}

// Exchange implements share.Exchanger.
func (c *Client) Exchange(ctx context.Context, report share.Report) (news share.News, err error) {
	err = c.Ask(ctx, link.ExchangePath, report, &news)
	return news, err
}
