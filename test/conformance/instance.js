// What the tests know of the instance at $SCANNER_URL.
import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import { fileURLToPath } from 'node:url';

export const url = process.env.SCANNER_URL;
assert.ok(url, 'SCANNER_URL is not set: run these tests with `make conformance`');

export async function get(path) {
  const response = await fetch(new URL(path, url));
  assert.equal(response.status, 200, path);
  return response.json();
}

const card = await get('/.well-known/agent-card.json');
const openAPI = await get('/openapi.json');

// examples holds each skill's example from the card, as {skill, params}.
export const examples = card.skills.map((skill) => JSON.parse(skill.examples[0]));
assert.equal(examples.length, 8);

// assertAnswers wants the members that OpenAPI requires of the skill's answer.
export function assertAnswers(skill, answer) {
  const route = Object.values(openAPI.paths).find((path) => path.get?.operationId === skill).get;
  const { schema } = route.responses[200].content['application/json'];
  const { required } = schema.anyOf?.[0] ?? schema; // the other form is the attested one
  assert.ok(required.length > 0);
  assert.deepEqual(required.filter((name) => !(name in answer)), [], `${skill} lacks members`);
}

// run starts an installed program, and resolves with its outcome whatever that is.
export function run(program, ...args) {
  const path = fileURLToPath(new URL(`node_modules/.bin/${program}`, import.meta.url));
  return new Promise((resolve) => {
    execFile(path, args, (error, stdout, stderr) => resolve({ failed: error !== null, output: stdout + stderr }));
  });
}
