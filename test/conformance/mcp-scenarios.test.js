// The official MCP conformance scenarios that fit a server with only tools. The others need prompts, resources,
// tasks or the suite's own test tools.
import assert from 'node:assert/strict';
import { mkdtempDisposable, readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { test } from 'node:test';

import { run, url } from './instance.js';

const scenarios = {
  '2025-06-18': ['server-initialize', 'server-session-lifecycle', 'ping', 'tools-list'],
  '2025-11-25': ['server-initialize', 'server-session-lifecycle', 'ping', 'tools-list', 'server-sse-multiple-streams', 'dns-rebinding-protection'],
  '2026-07-28': ['server-stateless', 'tools-list', 'caching', 'http-header-validation', 'server-sse-multiple-streams', 'dns-rebinding-protection'],
};

// Checks within those scenarios that do not fit either. Each must fail, and for this reason alone.
const needsTestTool = /does not list the diagnostic tool/;
const notOffered = /(prompts|resources).* -32601/;
const unfit = {
  'server-stateless': {
    'sep-2575-server-rejects-undeclared-capability': needsTestTool,
    'sep-2575-missing-capability-http-400': needsTestTool,
    'sep-2575-http-server-no-independent-requests-on-stream': needsTestTool,
    'sep-2575-server-no-log-without-loglevel': needsTestTool,
  },
  caching: {
    'sep-2549-prompts-list-caching-hints': notOffered,
    'sep-2549-resources-list-caching-hints': notOffered,
    'sep-2549-resources-templates-list-caching-hints': notOffered,
  },
};

async function checksOf(scenario, revision) {
  await using folder = await mkdtempDisposable(join(tmpdir(), 'mcp-conformance-'));
  const { output } = await run('conformance', 'server', '--url', `${url}/mcp`, '--scenario', scenario, '--spec-version', revision, '--output-dir', folder.path);
  const [results] = await readdir(folder.path);
  assert.ok(results, output);
  return JSON.parse(await readFile(join(folder.path, results, 'checks.json')));
}

for (const [revision, names] of Object.entries(scenarios)) {
  for (const scenario of names) {
    test(`MCP scenario ${scenario} at ${revision}`, async (t) => {
      const checks = await checksOf(scenario, revision);
      const expected = unfit[scenario] ?? {};
      const failed = checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
      assert.deepEqual(failed.filter(({ id, errorMessage }) => !expected[id]?.test(errorMessage)), []);
      assert.deepEqual(failed.map(({ id }) => id).toSorted(), Object.keys(expected).toSorted());
      const passed = checks.filter(({ status }) => status === 'SUCCESS').length;
      assert.ok(passed > 0);
      t.diagnostic(`${passed} checks passed, ${failed.length} do not fit`);
    });
  }
}
