package devnet

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
)

const maxRequest = 5 << 20

// Error is a JSON-RPC error object.
type Error struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    any    `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Call is one JSON-RPC call, alone or in a batch, as a hook sees it.
type Call struct {
	Method string
	Params []json.RawMessage
	// Count is 1 for the first call of this method since the node started or ResetCalls.
	Count int
	// From and To are the heights that the call asks about, with tags resolved; zero if it names none.
	From, To uint64
	// Header is that of the HTTP request.
	Header http.Header
}

// Fault says how to answer one call wrongly. The zero value answers it rightly.
type Fault struct {
	// Error is sent in place of the result.
	Error *Error
	// Null is sent in place of the result.
	Null bool
	// Status and Header go on the HTTP answer, and so affect the call's whole batch.
	Status int
	Header http.Header
	// Body replaces the whole HTTP body. With a Status but neither Body nor Error, the body is the status text.
	Body string
	// Head, unless zero, answers as a node at that height would, with no error: logs stop there and later blocks are null.
	Head uint64
	// Logs rewrites the logs of each block in eth_getLogs, eth_getBlockReceipts and TronInfos. It may change its argument.
	Logs func([]Log) []Log
}

// Omit is the fault that leaves out the logs that match.
func Omit(match func(Log) bool) Fault {
	return Fault{Logs: func(logs []Log) []Log { return slices.DeleteFunc(logs, match) }}
}

type request struct {
	ID     json.RawMessage   `json:"id"`
	Method string            `json:"method"`
	Params []json.RawMessage `json:"params"`
}

// ServeHTTP answers JSON-RPC on any path. A Tron node goes by the path's end.
func (n *Node) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		http.Error(w, "This is a simulated JSON-RPC node; use POST.", http.StatusMethodNotAllowed)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	r.Body = http.MaxBytesReader(w, r.Body, maxRequest)
	if n.tron && !strings.HasSuffix(r.URL.Path, "/jsonrpc") {
		n.serveWallet(w, r)
		return
	}
	requests, batch, err := readRequests(r.Body)
	if err != nil {
		_, _ = w.Write(appendAnswer(nil, nil, nil, err))
		return
	}
	var out []byte
	status, body := http.StatusOK, ""
	for i, req := range requests {
		fault := n.consult(req, r.Header)
		maps.Copy(w.Header(), fault.Header)
		if fault.Status != 0 {
			status = fault.Status
		}
		if fault.Body != "" {
			body = fault.Body
		} else if fault.Status != 0 && fault.Error == nil {
			body = http.StatusText(status)
		}
		if i > 0 {
			out = append(out, ',')
		}
		result, err := n.answer(req, fault)
		out = appendAnswer(out, req.ID, result, err)
	}
	if body != "" {
		out = []byte(body)
	} else if batch {
		out = slices.Concat([]byte("["), out, []byte("]"))
	}
	w.WriteHeader(status)
	_, _ = w.Write(out)
}

func readRequests(r io.Reader) (requests []request, batch bool, err error) {
	data, err := io.ReadAll(r)
	if batch = bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")); !batch {
		data = slices.Concat([]byte("["), data, []byte("]"))
	}
	if err != nil || json.Unmarshal(data, &requests) != nil {
		return nil, false, &Error{Code: -32700, Message: "parse error"}
	}
	if len(requests) == 0 || !batch && len(requests) > 1 {
		return nil, false, &Error{Code: -32600, Message: "invalid request"}
	}
	return requests, batch, nil
}

func (n *Node) consult(req request, header http.Header) Fault {
	count, hook := n.Receive(req.Method)
	call := Call{Method: req.Method, Params: req.Params, Count: count, Header: header}
	if hook == nil {
		return Fault{}
	}
	call.From, call.To = n.view().heights(req)
	return hook(call)
}

func (n *Node) answer(req request, fault Fault) (any, error) {
	if fault.Error != nil {
		return nil, fault.Error
	}
	if fault.Null {
		return nil, nil
	}
	return n.answerer(fault).dispatch(req.Method, req.Params)
}

func (n *Node) answerer(fault Fault) answerer {
	a := answerer{view: n.view(), fault: fault}
	if fault.Head != 0 {
		a.head = min(a.head, fault.Head)
	}
	return a
}

func appendAnswer(out []byte, id json.RawMessage, result any, err error) []byte {
	if id == nil {
		id = json.RawMessage("null")
	}
	out = append(append(out, `{"jsonrpc":"2.0","id":`...), id...)
	key := `,"result":`
	if err != nil {
		rpcErr, ok := errors.AsType[*Error](err)
		if !ok {
			rpcErr = &Error{Code: -32602, Message: err.Error()}
		}
		key, result = `,"error":`, rpcErr
	}
	// Logs come encoded, and json.Marshal would scan them again.
	encoded, ok := result.(json.RawMessage)
	if !ok {
		if encoded, err = json.Marshal(result); err != nil {
			panic(err) // a hook's Error.Data that cannot be encoded
		}
	}
	return append(append(append(out, key...), encoded...), '}')
}
