package screening

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/scanner-operator/scanner-operator/plugin/internal/remote"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/runtime/screen"
)

const (
	// A batch shares one deadline of 5 s, so it is smaller than the route allows, and smaller still for rows that ran out of time.
	batchSize = 250
	retrySize = 5

	// notScreened marks the rows that were left when the run failed.
	notScreened ops.Code = "not_screened"
)

// Screen gives every row an answer or an error, even when it fails.
func Screen(ctx context.Context, front *remote.Front, rows []*Row) error {
	err := screenAll(ctx, front, only(rows, (*Row).untouched), batchSize)
	if err == nil {
		err = screenAll(ctx, front, only(rows, (*Row).ranOutOfTime), retrySize)
	}
	for _, row := range only(rows, (*Row).untouched) {
		row.Error = &ops.ItemError{Code: notScreened, Message: "the run ended before this row"}
	}
	return err
}

func only(rows []*Row, keep func(*Row) bool) []*Row {
	return slices.DeleteFunc(slices.Clone(rows), func(r *Row) bool { return !keep(r) })
}

func (r *Row) untouched() bool { return r.Answer == nil && r.Error == nil }

func (r *Row) ranOutOfTime() bool {
	if r.Error != nil {
		return r.Error.Code == ops.Timeout
	}
	return r.Outcome() == Unsettled && slices.Contains(r.risk.IncompleteReasons, screen.TimeBudget)
}

func screenAll(ctx context.Context, front *remote.Front, rows []*Row, size int) error {
	byChain := map[string][]*Row{}
	for _, row := range rows {
		byChain[row.Chain] = append(byChain[row.Chain], row)
	}
	for _, group := range byChain {
		for batch := range slices.Chunk(group, size) {
			if err := screenBatch(ctx, front, batch); err != nil {
				return err
			}
		}
	}
	return nil
}

func screenBatch(ctx context.Context, front *remote.Front, batch []*Row) error {
	var request ops.Batch
	if batch[0].Chain != "" {
		request.Chain = batch[0].Chain
	}
	for _, row := range batch {
		request.Addresses = append(request.Addresses, row.Address)
	}
	var answer struct{ Items []Row }
	err := front.Call(ctx, http.MethodPost, "/v1/screen", request, &answer)
	if refusal, ok := errors.AsType[*remote.RefusalError](err); ok && (refusal.Code == ops.InvalidChain || refusal.Code == ops.Timeout) {
		for _, row := range only(batch, (*Row).untouched) {
			row.Error = &refusal.ItemError
		}
		return nil
	} else if err != nil {
		return err
	}
	if !slices.EqualFunc(batch, answer.Items, func(row *Row, item Row) bool { return row.Address == item.Address && !item.untouched() }) {
		return errors.New("the instance's answer does not match the addresses sent")
	}
	for i, item := range answer.Items {
		var risk verdict
		if item.Error == nil {
			if err := json.Unmarshal(item.Answer, &risk); err != nil {
				return fmt.Errorf("the instance's answer is malformed: %w", err)
			}
		}
		batch[i].Answer, batch[i].Error, batch[i].risk = item.Answer, item.Error, risk
	}
	return nil
}
