package ops

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/watch"
)

func watchRows() []*Operation {
	tags := []string{"watchlists"}
	rows := []*Operation{
		row(addRule, Operation{
			Name: "add-rule", Method: http.MethodPost, Path: "/v1/watchlists", Input: reflect.TypeFor[NewRule](), Keyed: true, Writes: true,
			Title: "Watch an address", Tags: tags,
			Description: "Stores a rule, and answers 201 once it is durable. It fires on what happens from then on.",
		}),
		row(listRules, Operation{
			Name: "list-rules", Path: "/v1/watchlists", Keyed: true, Title: "Rules", Tags: tags,
			Description: "Lists the instance's rules, oldest first.", Params: []Param{cursorParam, watchLimitParam},
		}),
		row(deleteRule, Operation{
			Name: "delete-rule", Method: http.MethodDelete, Path: "/v1/watchlists/{id}", Keyed: true, Writes: true, Title: "Stop watching", Tags: tags,
			Description: "Deletes a rule. Its alerts stay listed, and its webhook gets no more.", Params: []Param{ruleIDParam},
		}),
		row(listAlerts, Operation{
			Name: "list-alerts", Path: "/v1/alerts", Keyed: true, Title: "Alerts", Tags: tags,
			Description: "Lists the instance's alerts of the last 30 days, newest first. To poll, pass newer_cursor with dir=newer.",
			Params:      []Param{cursorParam, watchLimitParam, dirParam},
		}),
	}
	for _, op := range rows {
		op.OfWatchlist = true
	}
	return rows
}

var (
	watchLimitParam = intParam("limit", InvalidLimit, "The most items in a page.", 1, 200, 100, func(r *request, n int) { r.limit = n })
	ruleIDParam     = Param{
		Name: "id", Code: NotFound, Description: "The rule's id.",
		parse: func(r *request, text string) error {
			r.query = text
			return nil
		},
	}.required("18a0c3f2b1d4e5f6abcdefgh")
)

// NewRule is the body that makes a rule.
type NewRule struct {
	Address    string   `json:"address"`
	Chain      any      `json:"chain,omitempty" jsonschema:"A slug, an id or a CAIP-2 id. If omitted: every served network that the address fits."`
	Events     []string `json:"events,omitempty" jsonschema:"Any of transfer, freeze, proposal and sanction. If omitted: all."`
	MinUSD     any      `json:"min_usd,omitempty" jsonschema:"The least transfer that fires, as a number or a decimal string."`
	WebhookURL string   `json:"webhook_url,omitempty" jsonschema:"Where alerts are posted. Without it they are only listed."`
}

// Rule watches one address.
type Rule struct {
	ID            string    `json:"id"`
	Address       string    `json:"address"`
	Chain         *string   `json:"chain" jsonschema:"Null if the rule watches several networks."`
	ChainIDs      []int64   `json:"chain_ids"`
	Events        []string  `json:"events"`
	MinUSD        float64   `json:"min_usd"`
	WebhookURL    *string   `json:"webhook_url"`
	WebhookSecret string    `json:"webhook_secret,omitempty" jsonschema:"Verifies the Standard Webhooks signature. Only the answer that makes the rule has it."`
	CreatedAt     time.Time `json:"created_at"`
}

// RulePage is a page of rules, oldest first.
type RulePage struct {
	Items      []Rule  `json:"items"`
	NextCursor *string `json:"next_cursor"`
	Total      int     `json:"total"`
	MaxRules   int     `json:"max_rules"`
}

// Deletion confirms that a rule is gone.
type Deletion struct {
	ID      string `json:"id"`
	Deleted bool   `json:"deleted"`
}

// AlertPage is a page of alerts, newest first.
type AlertPage struct {
	Items []watch.Alert `json:"items"`
	Cursors
}

func (r *request) renderRule(rule *watch.Rule) Rule {
	item := Rule{
		ID: rule.ID, Address: rule.Family.Format(rule.Address), ChainIDs: rule.ChainIDs(), Events: rule.Events,
		MinUSD: rule.MinUSD, CreatedAt: rule.Created.Truncate(time.Second),
	}
	for _, n := range r.Networks {
		if slices.Equal(item.ChainIDs, []int64{n.ID}) {
			item.Chain = &n.Slug
		}
	}
	if rule.URL != "" {
		item.WebhookURL = &rule.URL
	}
	return item
}

func (r *request) readRule() (rule watch.Rule, err error) {
	var body NewRule
	if err := readBody(r.body, &body, `{"address": "0x…", "events": ["freeze"]}`); err != nil {
		return rule, err
	}
	if body.Chain != nil {
		if err := r.parseChain(fmt.Sprint(body.Chain)); err != nil {
			return rule, Refuse(InvalidChain, "%v", err)
		}
	}
	if err := subjectParam.parse(r, strings.TrimSpace(body.Address)); err != nil {
		return rule, Refuse(InvalidAddress, "%v", err)
	}
	rule = watch.Rule{Address: *r.address, URL: strings.TrimSpace(body.WebhookURL)}
	if body.Events != nil {
		rule.Events = slices.Compact(slices.Sorted(slices.Values(each(body.Events, func(e string) string { return strings.ToLower(strings.TrimSpace(e)) }))))
		rule.Events = orEmpty(rule.Events)
	}
	// JSON's own number syntax leaves out NaN and the infinities.
	if body.MinUSD != nil && json.Unmarshal(fmt.Append(nil, body.MinUSD), &rule.MinUSD) != nil {
		return rule, Refuse(InvalidRule, "min_usd must be a number, such as 100 or \"99.5\"")
	}
	return rule, nil
}

func addRule(ctx context.Context, r *request) (*Rule, error) {
	wanted, err := r.readRule()
	if err != nil {
		return nil, err
	}
	rule, err := r.Watchlist.Add(ctx, wanted, r.fitting())
	if _, invalid := errors.AsType[*watch.InvalidError](err); invalid {
		return nil, Refuse(InvalidRule, "%v", err)
	} else if err != nil {
		return nil, err
	}
	item := r.renderRule(rule)
	item.WebhookSecret = rule.Secret
	return &item, nil
}

func listRules(_ context.Context, r *request) (*RulePage, error) {
	rules, total, err := r.Watchlist.Rules(max(cmp.Or(r.cursor, &cursor{}).Time, 0), r.limit+1)
	rules, cursors := paginate(r, rules, func(rule **watch.Rule) cursor { return r.cursorAt(0, (*rule).Created.UnixNano(), chain.Position{}) })
	return &RulePage{each(rules, r.renderRule), cursors.NextCursor, total, r.Watchlist.MaxRules()}, err
}

func deleteRule(_ context.Context, r *request) (*Deletion, error) {
	err := r.Watchlist.Delete(r.query)
	if errors.Is(err, watch.ErrNoRule) {
		return nil, Refuse(NotFound, "this instance has no rule %s; GET /v1/watchlists lists them, and /agents.md describes the routes", shown(r.query))
	}
	return &Deletion{r.query, true}, err
}

func listAlerts(_ context.Context, r *request) (*AlertPage, error) {
	alerts, err := r.Watchlist.Alerts(cmp.Or(r.cursor, &cursor{}).Position.Block, r.newer, r.limit+1)
	alerts, cursors := paginate(r, alerts, func(a *watch.Alert) cursor { return r.cursorAt(0, 0, chain.Position{Block: a.Sequence}) })
	return &AlertPage{orEmpty(alerts), cursors}, err
}
