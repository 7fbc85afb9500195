// The official JavaScript A2A clients, which are given only the base URL.
import assert from 'node:assert/strict';
import { randomUUID } from 'node:crypto';
import { test } from 'node:test';

import * as legacy from 'a2a-0.3/client';
import { Role } from 'a2a-1';
import * as current from 'a2a-1/client';

import { assertAnswers, examples, get, url } from './instance.js';

const clients = {
  '1.x': {
    sdk: current,
    message: (kind, value) => ({ role: Role.ROLE_USER, parts: [{ content: { $case: kind, value } }] }),
    data(result) {
      assert.equal(result.role, Role.ROLE_AGENT);
      return result.parts.find((part) => part.content.$case === 'data').content.value;
    },
  },
  0.3: {
    sdk: legacy,
    message: (kind, value) => ({ kind: 'message', role: 'user', parts: [{ kind, [kind]: value }] }),
    data(result) {
      assert.equal(result.status.state, 'completed');
      return result.artifacts[0].parts.find((part) => part.kind === 'data').data;
    },
  },
};

for (const [version, { sdk, message, data }] of Object.entries(clients)) {
  test(`A2A client ${version}`, async (t) => {
    const client = await new sdk.ClientFactory().createFromUrl(url);
    const send = async (kind, value) => data(await client.sendMessage({ message: { messageId: randomUUID(), ...message(kind, value) } }));

    for (const example of examples) {
      await t.test(example.skill, async () => assertAnswers(example.skill, await send('data', example)));
    }
    await t.test('gets the object that REST gives', async () => {
      assert.deepEqual(await send('data', { skill: 'get-sanctions-status' }), await get('/v1/sanctions'));
    });
    await t.test('gets the skills for text', async () => {
      const { skills } = await send('text', 'hello');
      assert.deepEqual(skills.map((skill) => skill.example), examples);
    });
    await t.test('reads refusals', async () => {
      await assert.rejects(send('data', { skill: 'get-recent-transactions', params: { limit: 0 } }), /limit must be 1\.\.200/);
      await assert.rejects(client.getTask({ id: 'none' }), (error) => /TaskNotFound/.test(error.constructor.name + error.name));
    });
  });
}
