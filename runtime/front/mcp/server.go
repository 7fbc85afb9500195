package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/scanner-operator/scanner-operator/runtime/front/invoke"
	"github.com/scanner-operator/scanner-operator/runtime/front/reply"
	"github.com/scanner-operator/scanner-operator/runtime/front/site"
	"github.com/scanner-operator/scanner-operator/runtime/ops"
)

const (
	methodInitialize = "initialize"
	methodPing       = "ping"
	// listTTL is how long a client may keep the list of tools, which changes only with the spec.
	listTTL = 5 * time.Minute
	// invalidArguments begins the text of a refusal for breaking the input schema, as in the SDK's typed tools.
	invalidArguments = `validating "arguments": `
)

// served holds the calls of a server that has only tools. The SDK would also answer for prompts and resources.
var served = map[string]bool{
	methodInitialize: true, methodPing: true, "server/discover": true, "subscriptions/listen": true,
	"tools/list": true, "tools/call": true,
}

func notServed(method string) string {
	return fmt.Sprintf("method not found: %.64q; this server has only tools", method)
}

func newServer(s *site.Site, invoker *invoke.Invoker) (*sdk.Server, error) {
	card := s.Config.Card
	server := sdk.NewServer(
		&sdk.Implementation{Name: s.Config.MCP.ServerName, Title: card.Name, Version: card.Version},
		&sdk.ServerOptions{
			Instructions: card.Description + "\nEvery tool only reads. The manual is at " + s.URL(site.ManualPath),
			Capabilities: &sdk.ServerCapabilities{Tools: &sdk.ToolCapabilities{}},
			SetCacheable: func(_ context.Context, _ sdk.Request, c *sdk.Cacheable) {
				c.TTLMs, c.CacheScope = int(listTTL.Milliseconds()), "public"
			},
		})
	server.AddReceivingMiddleware(onlyTools)
	for _, skill := range s.Skills {
		tool, err := describe(skill)
		if err != nil {
			return nil, fmt.Errorf("describing the tool %s: %w", skill.ToolName(), err)
		}
		server.AddTool(tool, toolHandler(skill, invoker))
	}
	return server, nil
}

// onlyTools refuses the calls that are not served, and notes when a session is due.
func onlyTools(next sdk.MethodHandler) sdk.MethodHandler {
	return func(ctx context.Context, method string, req sdk.Request) (sdk.Result, error) {
		// This also drops every notification, none of which means anything without state.
		if !served[method] {
			return nil, &jsonrpc.Error{Code: jsonrpc.CodeMethodNotFound, Message: notServed(method)}
		}
		result, err := next(ctx, method, req)
		if method == methodInitialize && err == nil {
			exchangeOf(ctx).initialized = true
		}
		return result, err
	}
}

// describe encodes the schemas once, since the SDK would do so on every listing and on some calls.
func describe(skill *site.Operation) (*sdk.Tool, error) {
	input, inputErr := json.Marshal(skill.Arguments)
	output, outputErr := json.Marshal(skill.Answer)
	return &sdk.Tool{
		Name:         skill.ToolName(),
		Title:        skill.Title,
		Description:  skill.Description,
		InputSchema:  json.RawMessage(input),
		OutputSchema: json.RawMessage(output),
		Annotations: &sdk.ToolAnnotations{
			Title: skill.Title, ReadOnlyHint: true, IdempotentHint: true, DestructiveHint: new(false),
		},
	}, errors.Join(inputErr, outputErr)
}

func toolHandler(skill *site.Operation, invoker *invoke.Invoker) sdk.ToolHandler {
	return func(ctx context.Context, req *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return callTool(exchangeOf(ctx), invoker, skill, req.Params.Arguments), nil
	}
}

// callTool gives a refusal as a result, where a model can read it, and not as an error of the protocol.
func callTool(x *exchange, invoker *invoke.Invoker, skill *site.Operation, arguments json.RawMessage) *sdk.CallToolResult {
	call, refusal := invoke.SkillCall(skill, arguments)
	if refusal != nil {
		return toolError(invalidArguments + refusal.Message)
	}
	answer, refusal := invoker.Call(x.ctx, reply.RequestID(x), call)
	if refusal == nil {
		return x.hold(answer)
	}
	if invoke.KeepsStatus(refusal) {
		x.overHTTP = refusal
	}
	if invoke.Mistyped(skill, call, refusal) {
		return toolError(invalidArguments + refusal.Message)
	}
	return toolError(explain(refusal))
}

// explain begins a failure that is not the caller's fault with a word that a program can match.
func explain(refusal *ops.Error) string {
	switch {
	case refusal == invoke.ErrCancelled:
		return "cancelled: " + refusal.Message
	case refusal.Busy || refusal.Code == ops.NotReady || refusal.Code == ops.SnapshotPending:
		return "busy: " + refusal.Message
	case refusal.Code == ops.Timeout:
		return "timeout: " + refusal.Message
	case refusal.Code == ops.Internal:
		return "internal error"
	default:
		return refusal.Message
	}
}

func toolError(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{IsError: true, Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}
