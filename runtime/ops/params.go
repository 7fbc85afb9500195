package ops

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
)

func textSchema([]*chain.Network) *jsonschema.Schema { return &jsonschema.Schema{Type: "string"} }

func anys[T any](values []T) []any {
	list := make([]any, len(values))
	for i, v := range values {
		list[i] = v
	}
	return list
}

// shown is a caller's text as a message quotes it.
func shown(text string) string { return fmt.Sprintf("%.100q", text) }

func (p Param) restOnly() Param {
	p.RESTOnly = true
	return p
}

// intParam is a whole number in a range. A preset of 0 means that there is no default.
func intParam(name string, code Code, description string, low, high, preset int, set func(*request, int)) Param {
	return Param{
		Name: name, Code: code, Description: description,
		Schema: func([]*chain.Network) *jsonschema.Schema {
			s := &jsonschema.Schema{Type: "integer", Minimum: new(float64(low)), Maximum: new(float64(high))}
			if preset != 0 {
				s.Default = json.RawMessage(strconv.Itoa(preset))
			}
			return s
		},
		parse: func(r *request, text string) error {
			n, err := strconv.Atoi(text)
			if err != nil || n < low || n > high {
				return fmt.Errorf("%s must be %d..%d", name, low, high)
			}
			set(r, n)
			return nil
		},
		preset: func(r *request) { set(r, preset) },
	}
}

// wordParam is one of a few words, in any case.
func wordParam(name string, code Code, description string, words []string, set func(*request, string)) Param {
	return Param{
		Name: name, Code: code, Description: description,
		Schema: func([]*chain.Network) *jsonschema.Schema {
			return &jsonschema.Schema{Type: "string", Enum: anys(words)}
		},
		parse: func(r *request, text string) error {
			if text = strings.ToLower(text); !slices.Contains(words, text) {
				return fmt.Errorf("%s must be one of %s", name, strings.Join(words, ", "))
			}
			set(r, text)
			return nil
		},
	}
}

func chainParam(whenOmitted string) Param {
	return Param{
		Name: "chain", Code: InvalidChain, Description: "The network, as a slug, an id or a CAIP-2 id. " + whenOmitted,
		Schema: func(networks []*chain.Network) *jsonschema.Schema {
			var forms []string
			for _, n := range networks {
				forms = append(forms, n.Forms()...)
			}
			return &jsonschema.Schema{Type: "string", Enum: anys(forms), Examples: []any{networks[0].Slug}}
		},
		parse: (*request).parseChain,
	}
}

func (r *request) parseChain(text string) error {
	var forms []string
	for _, n := range r.Networks {
		if n.Matches(text) {
			r.chain = n
			return nil
		}
		forms = append(forms, fmt.Sprintf("%s (%d, %s)", n.Slug, n.ID, n.CAIP2))
	}
	return fmt.Errorf("unknown chain id %s; give a slug, a decimal id or a CAIP-2 id of a served network: %s", shown(text), strings.Join(forms, ", "))
}

func addressParam(name, description string, set func(*request, *chain.Address)) Param {
	return Param{
		Name: name, Code: InvalidAddress, Description: description, Schema: textSchema,
		parse: func(r *request, text string) error {
			address, err := r.parseAddress(text)
			if err != nil {
				return fmt.Errorf("invalid %s %s: %w", name, shown(text), err)
			}
			set(r, &address)
			return nil
		},
	}
}

// parseAddress reads an address, and holds the call to its family.
func (r *request) parseAddress(text string) (chain.Address, error) {
	family, address, err := chain.ParseAddress(text)
	if err != nil {
		return address, err
	}
	if r.family != "" && r.family != family {
		return address, fmt.Errorf("it fits %s, and the call's other address fits %s", family.Title(), r.family.Title())
	}
	r.family = family
	served := (&request{Scope: r.Scope, family: family}).fitting()
	switch {
	case len(served) == 0:
		return address, fmt.Errorf("it fits %s, and this instance serves only %s", family.Title(), slugs(r.Networks))
	case r.chain != nil && r.chain.Family != family:
		return address, fmt.Errorf("it is no address of %s; it fits %s", r.chain.Slug, slugs(served))
	}
	return address, nil
}

var tokenShape = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._+-]{0,63}$`)

var (
	payerParam     = addressParam("payer", "Only transfers from this address.", func(r *request, a *chain.Address) { r.payer = a })
	recipientParam = addressParam("recipient", "Only transfers to this address.", func(r *request, a *chain.Address) { r.recipient = a })

	tokenParam = Param{
		Name: "token", Code: InvalidToken, Description: "A token's symbol, or its contract or mint address.", Schema: textSchema,
		parse: func(r *request, text string) error {
			if r.token = text; !tokenShape.MatchString(text) {
				return fmt.Errorf("invalid token %s; give a symbol such as USDC, or a contract address", shown(text))
			}
			return nil
		},
	}
	txParam = Param{
		Name: "tx", Code: InvalidTx, Description: "A transaction: 32 bytes of hex, or a base58 Solana signature.", Schema: textSchema,
		parse: func(r *request, text string) error {
			tx, err := chain.ParseTx(text)
			if r.tx = &tx; err != nil {
				return fmt.Errorf("invalid tx %s: %w", shown(text), err)
			}
			return nil
		},
	}
	blockParam = Param{
		Name: "block", Code: InvalidBlock, Description: "Only this block or slot.",
		Schema: func([]*chain.Network) *jsonschema.Schema {
			return &jsonschema.Schema{Type: "integer", Minimum: new(1.0)}
		},
		parse: func(r *request, text string) (err error) {
			if r.block, err = strconv.ParseUint(text, 10, 63); err != nil || r.block == 0 {
				return errors.New("block must be a decimal number above 0")
			}
			return nil
		},
	}
	finalityParam = wordParam("finality", InvalidFinality, "Only rows that are final, or only those that a reorg could still undo.",
		[]string{final, pending}, func(r *request, word string) { r.finality = word })
	dirParam = wordParam("dir", InvalidDir, "Which way the page goes from the cursor. With no cursor, newer gives the oldest page.",
		[]string{"older", "newer"}, func(r *request, word string) { r.newer, r.dirGiven = word == "newer", true })
	limitParam = intParam("limit", InvalidLimit, "The most items in a page.", 1, 200, 25, func(r *request, n int) { r.limit = n })
)

func (p Param) required(example string) Param {
	p.Required = true
	p.Schema = func([]*chain.Network) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Examples: []any{example}}
	}
	return p
}

// requiredToken has an example that goes with chainParam's.
func requiredToken() Param {
	p := tokenParam.required("")
	p.Schema = func(networks []*chain.Network) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Examples: []any{networks[0].Tokens[0].Symbol}}
	}
	return p
}

// subjectParam's example is a token's contract: an address that surely exists, and that is nobody's wallet.
var subjectParam = func() Param {
	p := addressParam("address", "An EVM (0x…), Tron (T…) or Solana address.", func(r *request, a *chain.Address) { r.address = a }).required("")
	p.Schema = func(networks []*chain.Network) *jsonschema.Schema {
		return &jsonschema.Schema{Type: "string", Examples: []any{networks[0].Family.Format(networks[0].Tokens[0].Address)}}
	}
	return p
}()

var windowSpans = map[string]time.Duration{"1h": time.Hour, "24h": day, "7d": 7 * day, "30d": 30 * day, "90d": 90 * day, "1y": 365 * day, "all": 0}

const day = 24 * time.Hour

func windowParam(code Code, words []string, preset string) Param {
	p := wordParam("window", code, "The span, counted back from the newest indexed block. The default is "+preset+".", words,
		func(r *request, word string) { r.window = word })
	p.preset = func(r *request) { r.window = preset }
	return p
}
