#!/usr/bin/env bash
# Usage: hack/demo/show.sh URL
# Waits for a scanner to sync, then prints its cards and one answer through each protocol. Fails if any is missing.
set -euo pipefail
source "$(dirname "$0")/../lib.sh"
url=${1:?give the base URL of a scanner}

get() { curl --silent --show-error --fail --noproxy '*' --max-time 10 "$url$1" "${@:2}"; }
post() { get "$1" --header 'Content-Type: application/json' --data "$2" "${@:3}"; }
mcp() { post /mcp "$1" --header 'Accept: application/json, text/event-stream' "${@:2}"; }
synced() { get /v1/sync | grep '"synced": *true'; }

# show TITLE FIELD FILTER prints the JSON on stdin, cut down by FILTER where jq is at hand.
# A JSON-RPC error comes with HTTP 200, so success is told by FIELD.
show() {
  local answer
  answer=$(cat)
  [[ $answer == *\"$2\"* ]] || die "$1 gave no $2: $answer"
  printf '\n--- %s\n' "$1"
  if have jq; then jq "$3" <<<"$answer"; else echo "$answer"; fi
}

retry 120 synced

get /.well-known/agent-card.json |
  show "A2A agent card: GET /.well-known/agent-card.json" skills \
    '{name, description, version, supportedInterfaces, skills: [.skills[].id]}'

get /mcp/server-card | show "MCP server card: GET /mcp/server-card" remotes '{name, title, version, url: .remotes[0].url}'

get '/v1/transfers?limit=1' | show "REST: GET /v1/transfers?limit=1" tx_hash .

post /a2a '{"jsonrpc": "2.0", "id": 1, "method": "SendMessage", "params": {"message": {"messageId": "demo",
  "role": "ROLE_USER", "parts": [{"data": {"skill": "get-sync-status", "params": {}}}]}}}' --header 'A2A-Version: 1.0' |
  show "A2A: SendMessage with the skill get-sync-status" head_block '.result.message.parts[0].data'

session=$(mcp '{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"protocolVersion": "2025-11-25",
  "capabilities": {}, "clientInfo": {"name": "demo", "version": "1"}}}' --include | grep -i '^mcp-session-id:' | tr -d '\r')
in_session() { mcp "$1" --header "$session" --header 'MCP-Protocol-Version: 2025-11-25'; }
in_session '{"jsonrpc": "2.0", "method": "notifications/initialized"}'
in_session '{"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "get_sanctions_status", "arguments": {}}}' |
  sed -e '/^event:/d' -e 's/^data: //' |
  show "MCP: tools/call get_sanctions_status" evm_count .result.structuredContent
