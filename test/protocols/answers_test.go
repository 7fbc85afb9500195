package protocols

import (
	"maps"
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"

	validator "github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/config"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
	"github.com/scanner-operator/scanner-operator/test/rig"
)

var listed, paid, onward, frozen = devnet.Account("listed"), devnet.Account("paid"), devnet.Account("onward"), devnet.Account("frozen")

// eventful has something for every list in every answer.
func eventful() rig.Options {
	ethereum, base, tron := rig.NewNetwork("ethereum", "USDT", "USDC", "DAI"), rig.NewNetwork("base", "USDC"), rig.NewNetwork("tron", "USDT")
	for _, n := range []*rig.Network{ethereum, base, tron} {
		n.Mine(n.Pay(listed, paid, 5000), n.Pay(onward, frozen, 70))
		n.Mine(n.Pay(paid, onward, 900), n.Pay(paid, listed, 20))
	}
	propose := func(id uint64, account chain.Address) []devnet.Log {
		return devnet.TetherWallet.Submit(id, onward, devnet.USDT, devnet.Calldata("addBlackList(address)", devnet.Hash(account)))
	}
	ethereum.Mine(propose(1, frozen)...)
	ethereum.Mine(devnet.OneTx(devnet.Tether.Freeze(devnet.USDT, frozen), devnet.TetherWallet.Execute(1))...)
	ethereum.Mine(devnet.Tether.Seize(devnet.USDT, frozen, devnet.Dollars(70))...)
	ethereum.Mine(append(propose(2, paid), devnet.Approval(devnet.USDC, paid, listed, devnet.Dollars(500)))...)
	return rig.Options{
		Networks:  []*rig.Network{ethereum, base, tron, rig.NewNetwork("solana", "USDC")},
		Sanctions: rig.Listing(chain.EVM.Format(listed), chain.Tron.Format(listed)), Labels: rig.Labelling(chain.EVM.Format(onward), "mixer"),
	}
}

// calls gives an operation every value here that it has a parameter for.
func calls(op *ops.Operation, tx string) (all []object) {
	for _, values := range []object{
		{"address": chain.EVM.Format(paid), "token": "USDC", "q": "mixer", "tx": tx},
		{"chain": "ethereum", "address": chain.EVM.Format(paid), "token": "USDT", "q": tx, "limit": 1},
		{"chain": "ethereum", "address": chain.EVM.Format(frozen), "token": "USDT", "q": "USD"},
		{"chain": "base", "address": chain.EVM.Format(frozen), "token": "USDC", "q": chain.EVM.Format(listed)},
		{"chain": "tron", "address": chain.Tron.Format(listed), "token": "USDT", "q": "nothing"},
		{"chain": "solana", "address": chain.Solana.Format(chain.Known("solana").Token("USDC").Address), "token": "USDC", "q": "USDC"},
	} {
		params, complete := object{}, true
		for _, p := range op.Params {
			if value, ok := values[p.Name]; ok && !p.RESTOnly {
				params[p.Name] = value
			} else if p.Required {
				complete = false
			}
		}
		if complete {
			all = append(all, params)
		}
	}
	return all
}

func TestAnswersFitTheirSchemasOnEveryProtocol(t *testing.T) {
	t.Run("synced", func(t *testing.T) {
		in := start(t, eventful())
		in.AwaitSync(in.Networks[:3]...)
		in.checkAnswers(in.Get("/v1/transfers?chain=ethereum").Field("items.0.tx_hash"), true)
	})
	// What could not be read must be null only where the schema allows it, and a list never.
	t.Run("with no list and no node", func(t *testing.T) {
		options := eventful()
		options.Sanctions, options.Labels = rig.NewList(""), rig.NewList("")
		options.Index = withoutNodes(t)
		start(t, options).checkAnswers(devnet.Word(1).String(), false)
	})
}

func (in *instance) checkAnswers(tx string, everyProtocol bool) {
	t, openAPI, tools := in.t, at(in.Get("/openapi.json")), map[string]*validator.Schema{}
	for _, tool := range at(in.mcp(request("tools/list", nil), "Mcp-Session-Id", in.session()), "result", "tools").([]any) {
		tools[text(within(tool, "name"))] = compile(within(tool, "outputSchema"))
	}
	fits := func(op *ops.Operation, reply *rig.Reply) {
		schema := within(openAPI, "paths", op.Path, strings.ToLower(op.Method), "responses", text(reply.Status), "content", "application/json", "schema")
		if schema == nil {
			t.Errorf("OpenAPI has no such answer: %v", reply)
		} else if err := compile(schema).Validate(at(reply)); err != nil {
			t.Errorf("%v: %v", reply, err)
		}
	}
	fits(ops.Find("screen-addresses"), in.send(http.MethodPost, "/v1/screen", object{"addresses": []string{chain.EVM.Format(paid), "nobody"}}))
	for _, op := range ops.Table() {
		if op.Method != http.MethodGet || op.Keyed {
			continue
		}
		all := calls(op, tx)
		if len(all) == 0 {
			t.Errorf("%s needs a value that calls lacks", op.Name)
		}
		for _, params := range all {
			overREST := in.Get(pathOf(op.Name, params))
			if fits(op, overREST); !op.Skill || !everyProtocol {
				continue
			}
			for name, form := range forms {
				reply := form.call(in, op.Name, params)
				answer := at(reply, form.answer...)
				if err := tools[toolOf(op.Name)].Validate(answer); err != nil {
					t.Errorf("%s: %v: %v", name, reply, err)
				} else if params["chain"] != "solana" && !reflect.DeepEqual(timeless(answer), timeless(at(overREST))) {
					// On Solana, asking is what starts the reading, so one answer may be ahead of another.
					t.Errorf("%s differs from REST:\n%v\n%v", name, reply, overREST)
				}
			}
		}
	}
}

func timeless(answer any) object {
	members, _ := answer.(object)
	maps.DeleteFunc(members, func(name string, _ any) bool {
		return name == "computed_at" || name == "freshness_seconds" || name == "checked_at"
	})
	return members
}

func withoutNodes(t *testing.T) func(*config.Index) {
	gone := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(gone.Close)
	return func(cfg *config.Index) {
		for i := range cfg.Networks {
			cfg.Networks[i].RPC = []config.Endpoint{{URL: gone.URL}}
		}
	}
}
