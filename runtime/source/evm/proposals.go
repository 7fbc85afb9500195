package evm

import (
	"context"
	"encoding/hex"
	"math"

	"github.com/go-faster/jx"
	"github.com/holiman/uint256"

	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/rpc"
)

// contractCall reads a contract at the newest block. It gives use an answer of at least so many words.
func contractCall(e *rpc.Endpoint, contract chain.Address, signature string, args []Word, words int, use func(answer []byte) error) rpc.Call {
	method := selectorOf(signature)
	data := method[:]
	for _, arg := range args {
		data = append(data, arg[:]...)
	}
	params := []any{map[string]string{"to": hexAddress(contract), "data": "0x" + hex.EncodeToString(data)}, "latest"}
	return rpc.Call{Method: "eth_call", Params: params, Decode: func(d *jx.Decoder) error {
		digits, err := readDigits(d)
		if err != nil {
			return err
		}
		answer, err := hex.AppendDecode(nil, digits)
		if err != nil {
			return err
		}
		if len(answer) < 32*words {
			return e.Fail(rpc.Refused, "%s of %s gave %d bytes", signature, hexAddress(contract), len(answer))
		}
		return use(answer)
	}}
}

func wordAt(answer []byte, i int) *Word { return (*Word)(answer[32*i:]) }

// describeProposals reads what each submission would do, since no event says.
func (s *Source) describeProposals(ctx context.Context, e *rpc.Endpoint, steps []chain.Step) error {
	var calls []rpc.Call
	required := map[chain.Address]uint8{}
	for i := range steps {
		step := &steps[i]
		if step.Kind != chain.Submitted {
			continue
		}
		wallet := s.network.TokenAt(step.Token).Multisig
		if _, asked := required[wallet]; !asked {
			required[wallet] = 0
			calls = append(calls, contractCall(e, wallet, "required()", nil, 1, func(answer []byte) error {
				required[wallet] = uint8(min(wordAt(answer, 0).int64(), math.MaxUint8))
				return nil
			}))
		}
		id := []Word{uint256.NewInt(step.ID).Bytes32()}
		calls = append(calls, contractCall(e, wallet, "transactions(uint256)", id, 5, func(answer []byte) error {
			// The wallet refuses a proposal without a destination, so a zero is a node that has not seen this one.
			if wordAt(answer, 0).Address().IsZero() {
				return e.Fail(rpc.Behind, "the node does not know proposal %d yet", step.ID)
			}
			step.Required = required[wallet]
			step.Action, step.Target = proposed(step.Token, answer)
			return nil
		}))
	}
	_, err := persist(func() (struct{}, error) { return struct{}{}, e.CallAll(ctx, calls) })
	return err
}

// proposed reads a stored proposal: destination, value, the data's offset, executed, the data's length, the data.
func proposed(token chain.Address, answer []byte) (chain.Action, chain.Address) {
	data := answer[5*32:]
	if wordAt(answer, 0).Address() != token || len(data) < 4+32 || wordAt(answer, 4).int64() < 4+32 {
		return chain.NoAction, chain.Address{}
	}
	action, known := proposedActions[selector(data[:4])]
	if !known {
		return chain.NoAction, chain.Address{}
	}
	return action, wordAt(data[4:], 0).Address()
}
