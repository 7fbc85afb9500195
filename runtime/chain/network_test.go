package chain

import (
	"slices"
	"strings"
	"testing"
)

var networkNames = map[string]int64{
	"ethereum": 1, "\t1\n": 1, "EIP155:1": 1, "Optimism": 10, "bnb-chain": 56, "BSC": 56, "8453": 8453, "arbitrum": 42161,
	"728126428": 728126428, "tron:0x2b6653dc": 728126428, "-1": -1, "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp": -1,
	"": 0, "0x1": 0, "01": 0, "1.0": 0, "eip155:": 0, "eip155:728126428": 0, "eth": 0, "137": 0,
}

func TestKnown(t *testing.T) {
	for text, id := range networkNames {
		if n := Known(text); (n == nil) != (id == 0) || n != nil && n.ID != id {
			t.Errorf("%q is %+v, want id %d", text, n, id)
		}
	}
}

func TestEveryTokenIsFoundByItsSymbolAndItsAddress(t *testing.T) {
	for _, n := range Registry() {
		for _, token := range n.Tokens {
			if n.Token(" "+strings.ToLower(token.Symbol)) != token || n.Token(n.Family.Format(token.Address)) != token {
				t.Errorf("%s on %s is hidden by another", token.Symbol, n.Slug)
			}
		}
	}
	if token := Known("tron").Token("0x" + tetherTronHex[2:]); token != nil {
		t.Errorf("an EVM address names Tron's %s", token.Symbol)
	}
}

func TestResolve(t *testing.T) {
	custom := func(symbol, address string, freeze ...FreezeScheme) []TokenSpec {
		return []TokenSpec{{Symbol: symbol, Address: address, Freeze: freeze}}
	}
	for want, specs := range map[string][]Spec{
		"eip155:1 USDC USDT":                     {{Name: "ethereum", Tokens: []string{"usdc", "USDT", "USDC"}}},
		"eip155:137 X":                           {{Name: "polygon", ChainID: 137, CustomTokens: custom("X", tetherEVM)}},
		"networks[0].name: ":                     {{Name: "polygon"}},
		"networks[0].chainID: base has id 8453":  {{Name: "base", ChainID: 1}},
		"networks[0].chainID: 1 is the id of":    {{Name: "mainnet", ChainID: 1}},
		"networks[0].tokens[0]: ":                {{Name: "base", Tokens: []string{"PYUSD"}}},
		"networks[0].customTokens: ":             {{Name: "polygon", ChainID: 137}},
		"networks[0].customTokens[0]: ":          {{Name: "ethereum", CustomTokens: custom("X", tetherEVM)}},
		"networks[0].customTokens[0].address: ":  {{Name: "tron", CustomTokens: custom("X", tetherEVM)}},
		"networks[0].customTokens[0].freeze: ":   {{Name: "base", CustomTokens: custom("X", tetherEVM, SPLFreeze)}},
		"networks[1]: chain id 56 is listed twi": {{Name: "bsc"}, {Name: "bnb-chain"}},
	} {
		networks, err := ResolveAll(specs)
		if err != nil && !strings.HasPrefix(err.Error(), want) || err == nil && networks[0].CAIP2+" "+strings.Join(networks[0].Symbols(), " ") != want {
			t.Errorf("%+v: %v, %v; want %s", specs, networks, err, want)
		}
	}
}

func FuzzNetworkNames(f *testing.F) {
	for text := range networkNames {
		f.Add(text, "usdc", int64(137))
	}
	f.Add("polygon", tetherEVM, int64(1))
	f.Fuzz(func(t *testing.T, name, token string, id int64) {
		if matches := slices.DeleteFunc(slices.Clone(Registry()), func(n *Network) bool { return !n.Matches(name) }); len(matches) > 1 {
			t.Errorf("%q names %d networks", name, len(matches))
		}
		for _, spec := range []Spec{{Name: name, Tokens: []string{token}}, {Name: name, ChainID: id, CustomTokens: []TokenSpec{{Symbol: "X", Address: token}}}} {
			n, err := spec.Resolve()
			if err != nil {
				continue
			}
			if known := Known(n.CAIP2); n.Token(token) == nil || known != Known(name) {
				t.Errorf("%+v gave %+v", spec, n)
			}
		}
	})
}
