import assert from 'node:assert/strict';
import { test } from 'node:test';

import { run, url } from './instance.js';

test("OpenAPI passes Redocly's lint", async () => {
  const { failed, output } = await run('redocly', 'lint', '--config', 'redocly.yaml', `${url}/openapi.json`);
  assert.ok(!failed, output);
});
