package ops

import (
	"cmp"
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

// Table lists every operation. Callers must not change it.
var Table = sync.OnceValue(func() []*Operation {
	return slices.Concat(statusRows(), screeningRows(), lookupRows(), freezeRows(), statisticsRows(), watchRows(), attestationRows())
})

func statusRows() []*Operation {
	return []*Operation{
		row(sanctionsStatus, Operation{
			Name: "get-sanctions-status", Skill: true, Path: "/v1/sanctions", MaxAge: 300,
			Title: "Sanctions list status", Tags: []string{"sanctions"},
			Description: "Tells how many EVM, Tron and Solana addresses of OFAC's SDN list are screened against, " +
				"and how recent the list is. The counts are null until the list is loaded.",
		}),
		row(recentTransfers, Operation{
			Name: "get-recent-transactions", Skill: true, Path: "/v1/transfers", Strict: true,
			Title: "Recent transfers", Tags: []string{"transfers"},
			Description: "Lists one network's stablecoin transfers, newest first, optionally from one payer or to one recipient. " +
				"Amounts are decimal strings in minor units. A pending transfer can still be undone by a reorg.",
			Params: []Param{
				chainParam(oneNetwork), payerParam, recipientParam, cursorParam, limitParam,
				tokenParam.restOnly(), txParam.restOnly(), blockParam.restOnly(), finalityParam.restOnly(), dirParam.restOnly(),
			},
		}),
		row(syncStatus, Operation{
			Name: "get-sync-status", Skill: true, Path: "/v1/sync",
			Title: "Sync status", Tags: []string{"status"},
			Description: "Tells how far a network is indexed: its head, the lag, the progress of each backfill, " +
				"and whether all evidence is complete (synced).",
			Params: []Param{chainParam(oneNetwork)},
		}),
	}
}

// What leaving chain out means.
const (
	oneNetwork   = "If omitted: the network that an address's form implies, else Base if it is served, else the first one served."
	worstNetwork = "If omitted: the network that the address's form implies, or for a 0x address the worst of all served EVM networks."
	allNetworks  = "If omitted: every served network."
)

// row joins a description and its handler.
func row[T any](handler func(context.Context, *request) (*T, error), op Operation) *Operation {
	op.Method, op.Output = cmp.Or(op.Method, http.MethodGet), reflect.TypeFor[T]()
	op.run = func(ctx context.Context, r *request) (any, error) { return handler(ctx, r) }
	return &op
}

func screeningRows() []*Operation {
	const honesty = " It is never clean on missing evidence: it is then unknown, and incomplete_reasons says why."
	return []*Operation{
		row(compliance, Operation{
			Name: "get-address-compliance", Skill: true, Path: "/v1/addresses/{address}/compliance",
			Title: "Sanctions and freeze check", Tags: []string{"sanctions", "freezes"},
			Description: "Tells whether an address is on OFAC's SDN list, and for each token whether its issuer has frozen it, " +
				"here or on another served network, or has proposed to. sanctioned is null, and a status unknown, where evidence is missing.",
			Params: []Param{chainParam(oneNetwork), subjectParam, attestParam},
		}),
		row(exposure, Operation{
			Name: "get-address-exposure", Skill: true, Path: "/v1/addresses/{address}/exposure",
			Title: "Exposure to sanctioned funds", Tags: []string{"sanctions", "exposure"},
			Description: "Traces an address's inflows up to three hops back to sanctioned addresses, hacks, drainers and mixers, " +
				"and gives the transfers that prove it. The verdict is sanctioned, direct, indirect, negligible or none." + honesty,
			Params: []Param{chainParam(worstNetwork), subjectParam},
		}),
		row(risk, Operation{
			Name: "get-address-risk", Skill: true, Path: "/v1/addresses/{address}/risk",
			Title: "Risk tier", Tags: []string{"risk", "sanctions", "freezes"},
			Description: "The one call to make before accepting a payment. Joins the list, freezes, freeze proposals, exposure and labels " +
				"into a tier: severe, high, medium, low or none." + honesty,
			Params: []Param{chainParam(worstNetwork), subjectParam, attestParam},
		}),
		row(approvals, Operation{
			Name: "get-address-approvals", Skill: true, Path: "/v1/addresses/{address}/approvals",
			Title: "Open approvals", Tags: []string{"approvals"},
			Description: "Lists the ERC-20 and Permit2 allowances and Solana delegates by which others can spend an address's stablecoins, " +
				"with a band: critical, high, low, expired or none." + honesty,
			Params: []Param{chainParam(oneNetwork), subjectParam},
		}),
		row(walk, Operation{
			Name: "get-wallet-graph-walk", Skill: true, Path: "/v1/addresses/{address}/walk",
			Title: "Wallet graph walk", Tags: []string{"graph"},
			Description: "Follows one token's payments from and to an address, hop by hop, and gives the addresses met and the totals between them. " +
				"Each hop keeps the counterparties that carry the most value. The walk does not pass through exchanges and other services.",
			Params: []Param{
				chainParam(oneNetwork), subjectParam, walkTokenParam, hopsParam, frontierCapParam, walkWindowParam(InvalidWindow),
				stopAtAttributedParam, stopOnSanctionedParam,
			},
		}),
		row(screenBatch, Operation{
			Name: "screen-addresses", Method: http.MethodPost, Path: "/v1/screen", Input: reflect.TypeFor[Batch](), Cost: batchCost,
			InputExample: func(networks []*chain.Network) any {
				return map[string]any{"addresses": subjectParam.Schema(networks).Examples}
			},
			Title: "Screen many addresses", Tags: []string{"risk"},
			Description: "Gives the risk answer, or an error, for each of up to 1,000 addresses, in order. Each counts against the rate limit.",
		}),
	}
}

func lookupRows() []*Operation {
	return []*Operation{
		row(networks, Operation{
			Name: "list-networks", Path: "/v1/networks", Title: "Networks and tokens", Tags: []string{"status"},
			Description: "Lists the served networks and the tokens enabled on each.",
		}),
		row(addressSummary, Operation{
			Name: "get-address", Path: "/v1/addresses/{address}", Title: "Address summary", Tags: []string{"transfers"},
			Description: "Gives an address's totals per token within the kept history, its label and its freeze status.",
			Params:      []Param{chainParam(oneNetwork), subjectParam},
		}),
		row(graph, Operation{
			Name: "get-address-graph", Path: "/v1/addresses/{address}/graph", MayBuild: true, Title: "Address graph", Tags: []string{"graph"},
			Description: "Gives an address's main counterparties over two hops, for drawing.",
			Params:      []Param{chainParam(oneNetwork), subjectParam, tokenParam, walkWindowParam(BadRequest)},
		}),
		row(verify, Operation{
			Name: "verify-transaction", Path: "/v1/verify", Strict: true, Title: "Verify a payment", Tags: []string{"transfers"},
			Description: "Looks for a transaction on every served network, and gives its stablecoin transfers. " +
				"found is false only if the whole kept history of each network was searched, and null otherwise.",
			Params: []Param{txParam.required("0x" + strings.Repeat("ab", 32))},
		}),
		row(search, Operation{
			Name: "search", Path: "/v1/search", Title: "Search", Tags: []string{"transfers"},
			Description: "Finds an address, a transaction, tokens or labels.",
			Params:      []Param{chainParam(allNetworks), queryParam},
		}),
	}
}

func freezeRows() []*Operation {
	tags := []string{"freezes"}
	return []*Operation{
		row(freezes, Operation{
			Name: "get-freezes", Path: "/v1/freezes", Title: "Freeze totals", Tags: tags,
			Description: "Gives the acts of one transaction or, without tx, the totals of each issuer.",
			Params:      []Param{chainParam(allNetworks), txParam},
		}),
		row(acts, Operation{
			Name: "list-freeze-acts", Path: "/v1/freezes/acts", Strict: true, Title: "Freezes, unfreezes and seizures", Tags: tags,
			Description: "Lists issuers' acts, newest first, back to each token's first block.",
			Params:      []Param{chainParam(allNetworks), actSubjectParam, tokenParam, kindParam, cursorParam, limitParam, dirParam},
		}),
		row(proposals, Operation{
			Name: "list-freeze-proposals", Path: "/v1/freezes/proposals", Strict: true, Title: "Freeze proposals", Tags: tags,
			Description: "Lists the freezes, unfreezes and seizures put to an issuer's multisig, newest first. " +
				"A pending one often comes hours before the act. tx goes with neither cursor nor dir.",
			Params: []Param{chainParam(allNetworks), statusParam, txParam, cursorParam, dirParam, proposalLimitParam},
		}),
		row(guide, Operation{
			Name: "get-freeze-guide", Path: "/v1/freezes/guide", Title: "Who can freeze", Tags: tags,
			Description: "Tells for each token who can freeze or seize it, by which events, and what this instance covers.",
			Params:      []Param{chainParam(allNetworks)},
		}),
	}
}

func statisticsRows() []*Operation {
	tags, period := []string{"statistics"}, []Param{chainParam(allNetworks), statsWindowParam}
	ranking := []Param{chainParam(allNetworks), requiredToken(), statsWindowParam, perChainParam}
	return []*Operation{
		row(home, Operation{
			Name: "get-stats-home", Path: "/v1/stats/home", Title: "Headline figures", Tags: tags, Params: period,
			Description: "Gives volume, transfers, active addresses and freezes for a window, in all and per network.",
		}),
		row(overview, Operation{
			Name: "get-stats-overview", Path: "/v1/stats/overview", Title: "Figures per token", Tags: tags, Params: period,
			Description: "Gives the headline figures, and those of each token.",
		}),
		row(daily, Operation{
			Name: "get-stats-daily", Path: "/v1/stats/daily", Title: "Figures per day", Tags: tags,
			Description: "Gives one row for each UTC day of the kept history, oldest first.",
			Params:      []Param{chainParam(allNetworks), tokenParam, daysParam},
		}),
		row(topAddresses, Operation{
			Name: "list-top-addresses", Path: "/v1/tokens/{token}/addresses", Title: "Top addresses", Tags: tags, Params: ranking,
			Description: "Ranks each network's addresses by what they paid and received of a token.",
		}),
		row(topRoutes, Operation{
			Name: "list-top-routes", Path: "/v1/tokens/{token}/routes", Title: "Top routes", Tags: tags, Params: ranking,
			Description: "Ranks each network's pairs of payer and recipient by what passed between them.",
		}),
	}
}
