package decoding

import (
	"encoding/hex"
	"encoding/json"
	"errors"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
	"github.com/scanner-operator/scanner-operator/runtime/chain"
	"github.com/scanner-operator/scanner-operator/runtime/source/evm"
	"github.com/scanner-operator/scanner-operator/runtime/source/tron"
)

var (
	tronNetwork   = chain.Known("tron")
	transferTopic = evm.Word(devnet.Keccak("Transfer(address,address,uint256)"))
)

func appendLog(found []transfer, l *evm.Log) []transfer {
	if l.Len != 4 || l.Words[0] != transferTopic || tronNetwork.TokenAt(l.Contract) == nil {
		return found
	}
	t := transfer{tx: l.Tx, token: l.Contract, from: l.Words[1].Address(), to: l.Words[2].Address()}
	t.amount.SetBytes32(l.Words[3][:])
	return append(found, t)
}

func tronSource(answer []byte) (found []transfer, err error) {
	err = tron.DecodeInfos(answer, func(l *evm.Log) error {
		found = appendLog(found, l)
		return nil
	})
	return found, err
}

func tronStructs(answer []byte) (found []transfer, err error) {
	var infos []struct {
		ID, Result  string
		BlockNumber uint64
		Receipt     struct{ Result string }
		Log         []struct {
			Address, Data string
			Topics        []string
		}
	}
	err = json.Unmarshal(answer, &infos)
	fill := func(into []byte, text string) {
		_, failure := hex.Decode(into, []byte(text))
		err = errors.Join(err, failure)
	}
	for _, info := range infos {
		for _, log := range info.Log {
			if info.Receipt.Result != "SUCCESS" || len(log.Topics) != 3 || len(log.Data) != 64 {
				continue
			}
			l := evm.Log{Len: 4}
			fill(l.Tx[:], info.ID)
			fill(l.Contract[12:], log.Address)
			for i, topic := range log.Topics {
				fill(l.Words[i][:], topic)
			}
			fill(l.Words[3][:], log.Data)
			found = appendLog(found, &l)
		}
	}
	return found, err
}
