package solana

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"

	"github.com/scanner-operator/scanner-operator/hack/devnet"
)

const maxRequest = 1 << 20

// Call is one JSON-RPC call, alone or in a batch, as a hook sees it.
type Call struct {
	Method string
	Params []json.RawMessage
	// Count is 1 for the first call of this method since the node started or ResetCalls.
	Count int
	// Slot and Key are the first parameter, where it is a number, or an address or a signature.
	Slot uint64
	Key  string
}

// Fault says how to answer one call wrongly. The zero value answers it rightly.
type Fault struct {
	// Error or Result is sent in place of the result, and so is null for Null.
	Error  *devnet.Error
	Result any
	Null   bool
	// Status fails the HTTP request, and with it the call's whole batch.
	Status int
	// Head, unless zero, answers as a node at that slot would. Accounts still have their newest state.
	Head uint64
	// Lacks, unless zero, is a slot whose block the node calls skipped.
	Lacks uint64
}

type request struct {
	ID     json.RawMessage
	Method string
	Params []json.RawMessage
}

// ServeHTTP answers JSON-RPC on any path.
func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "This is a simulated JSON-RPC node; use POST.", http.StatusMethodNotAllowed)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequest))
	batch := bytes.HasPrefix(bytes.TrimSpace(body), []byte("["))
	if !batch {
		body = append(append([]byte("["), body...), ']')
	}
	var requests []request
	if err != nil || json.Unmarshal(body, &requests) != nil || len(requests) == 0 {
		reply(w, object{"jsonrpc": "2.0", "id": nil, "error": &devnet.Error{Code: -32700, Message: "Parse error"}})
		return
	}
	answers := make([]object, len(requests))
	for i, req := range requests {
		call, fault := n.consult(req)
		if fault.Status != 0 {
			http.Error(w, http.StatusText(fault.Status), fault.Status)
			return
		}
		answers[i] = object{"jsonrpc": "2.0", "id": req.ID}
		if result, failure := n.answer(call, fault); failure != nil {
			answers[i]["error"] = failure
		} else {
			answers[i]["result"] = result
		}
	}
	if batch {
		reply(w, answers)
	} else {
		reply(w, answers[0])
	}
}

func reply(w http.ResponseWriter, answer any) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(answer) // the client has gone
}

func (n *Node) consult(req request) (Call, Fault) {
	count, hook := n.Receive(req.Method)
	call := Call{Method: req.Method, Params: req.Params, Count: count}
	call.param(0, &call.Slot)
	call.param(0, &call.Key)
	if hook == nil {
		return call, Fault{}
	}
	return call, hook(call)
}

// param leaves the value as it is if the parameter is missing, or of another type.
func (c *Call) param(i int, value any) {
	if i >= 0 && i < len(c.Params) {
		_ = json.Unmarshal(c.Params[i], value)
	}
}
