// Signatures, as the official JavaScript SDK and Node's own cryptography check them.
import assert from 'node:assert/strict';
import { createPublicKey, verify } from 'node:crypto';
import { test } from 'node:test';

import { verifyAgentCardSignature } from 'a2a-1';
import { DefaultAgentCardResolver } from 'a2a-1/client';

import { examples, get, url } from './instance.js';

const { keys } = await get('/.well-known/jwks.json');
const keyOf = (id) => createPublicKey({ key: keys.find((key) => key.kid === id), format: 'jwk' });
const verifyCard = verifyAgentCardSignature(async (id) => keyOf(id));

test('the agent card verifies', async (t) => {
  t.mock.method(console, 'debug', () => {}); // the SDK logs the signature that is meant for Go's
  const served = await get('/.well-known/agent-card.json');
  await t.test('as it is served', () => verifyCard(served));
  await t.test('as the resolver gives it', async () => verifyCard(await new DefaultAgentCardResolver().resolve(url)));
  await t.test('not after a change', () => assert.rejects(verifyCard({ ...served, name: `${served.name}!` }), /No valid signatures/));
});

// canonical is RFC 8785, which takes its numbers and strings from JavaScript.
function canonical(value) {
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  if (Array.isArray(value)) return `[${value.map(canonical).join(',')}]`;
  return `{${Object.keys(value).toSorted().map((name) => `${JSON.stringify(name)}:${canonical(value[name])}`).join(',')}}`;
}

test('an attested answer verifies', async () => {
  const { address } = examples.find((example) => example.skill === 'get-address-risk').params;
  const { body, attestation } = await get(`/v1/addresses/${address}/risk?attest=true`);
  const holds = (answer) => verify(null, Buffer.from(canonical(answer)), keyOf(attestation.key_id), Buffer.from(attestation.signature, 'base64url'));
  assert.ok(holds(body));
  assert.ok(!holds({ ...body, tier: 'other' }));
});
