// The official JavaScript MCP clients, led from the catalog by the server card. Each checks an answer against the
// output schema of its tool.
import assert from 'node:assert/strict';
import { test } from 'node:test';

import * as v2 from '@modelcontextprotocol/client';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';

import { assertAnswers, examples, get } from './instance.js';

const catalog = await get('/.well-known/ai-catalog.json');
const card = await get(catalog.entries.find((entry) => entry.type === 'application/mcp-server-card+json').url);
const toolOf = (skill) => skill.replaceAll('-', '_');

const clients = [
  { name: '1.x', sdk: { Client, StreamableHTTPClientTransport }, revision: '2025-11-25', session: true },
  { name: '2.x', sdk: v2, revision: '2025-11-25', session: true },
  { name: '2.x', sdk: v2, revision: '2026-07-28', session: false, options: { versionNegotiation: { mode: 'auto' } } },
];

for (const { name, sdk, revision, session, options } of clients) {
  test(`MCP client ${name} at ${revision}`, async (t) => {
    const client = new sdk.Client({ name: 'conformance', version: '1' }, options);
    const transport = new sdk.StreamableHTTPClientTransport(new URL(card.remotes[0].url));
    await client.connect(transport);
    t.after(() => client.close());
    assert.equal(transport.protocolVersion, revision);
    assert.equal(transport.sessionId !== undefined, session);
    assert.equal(client.getServerVersion().version, card.version);

    const { tools } = await client.listTools();
    assert.deepEqual(tools.map((tool) => tool.name).toSorted(), examples.map(({ skill }) => toolOf(skill)).toSorted());
    assert.ok(tools.every((tool) => tool.annotations.readOnlyHint && tool.outputSchema));

    for (const { skill, params } of examples) {
      await t.test(skill, async () => {
        const result = await client.callTool({ name: toolOf(skill), arguments: params });
        assert.ok(!result.isError, result.content[0].text);
        assertAnswers(skill, result.structuredContent);
        assert.deepEqual(JSON.parse(result.content[0].text), result.structuredContent);
      });
    }
    await t.test('reads refusals', async () => {
      const result = await client.callTool({ name: 'get_recent_transactions', arguments: { limit: 0 } });
      assert.deepEqual([result.isError, result.content[0].text], [true, 'limit must be 1..200']);
      await assert.rejects(client.callTool({ name: 'x' }), /unknown tool/);
    });
    if (session) {
      await transport.terminateSession();
      assert.equal(transport.sessionId, undefined);
    }
  });
}
