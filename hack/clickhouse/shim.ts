// Usage: node shim.ts DIR PORT ADDRESS
// Serves the part of ClickHouse's HTTP interface that tests need over chdb, which is the current engine as a library.
import { randomUUID } from "node:crypto";
import { rm, writeFile } from "node:fs/promises";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { gunzipSync } from "node:zlib";
import { Session } from "chdb";

const [dir, port, address] = process.argv.slice(2);

// Every other parameter is a setting, and the engine refuses one that it does not know.
const notSettings = new Set(["query", "database", "default_format", "user", "password", "query_id", "wait_end_of_query", "buffer_size"]);

// The statuses that a server gives to these codes. All others get 500.
const statuses: Record<string, number> = { 46: 404, 47: 404, 53: 400, 60: 404, 62: 400, 81: 404, 115: 404, 159: 408, 516: 403 };

const quote = (text: string): string => `'${text.replaceAll(/['\\]/g, "\\$&")}'`;

// A session runs one statement at a time and keeps its settings, so it is used again only for the same preamble.
type Prepared = { preamble: string; session: Session };
const idle: Prepared[] = [];
const maxIdle = 32;

// The engine stops with its last session.
const first = new Session(join(dir, "data"));

async function prepare(preamble: string): Promise<Prepared> {
  const at = idle.findLastIndex((p) => p.preamble === preamble);
  if (at >= 0) return idle.splice(at, 1)[0];
  const session = new Session(first.path);
  try {
    if (preamble) await session.queryAsync(preamble);
  } catch (error) {
    session.close();
    throw error;
  }
  return { preamble, session };
}

function preambleOf(method: string | undefined, parameters: URLSearchParams): string {
  const settings = [...parameters].filter(([name]) => !notSettings.has(name)).map(([name, value]) => `${name} = ${quote(value)}`);
  if (method === "GET" && !parameters.has("readonly")) settings.push("readonly = 2");
  const database = parameters.get("database");
  return (database ? `USE \`${database}\`;` : "") + (settings.length > 0 ? `SET ${settings.join(", ")};` : "");
}

function authenticate(request: IncomingMessage, parameters: URLSearchParams): void {
  const basic = Buffer.from(request.headers.authorization?.replace("Basic ", "") ?? "", "base64").toString().split(":");
  const user = request.headers["x-clickhouse-user"] || basic[0] || parameters.get("user") || "default";
  if (user !== "default" || request.headers["x-clickhouse-key"] || basic[1] || parameters.get("password")) {
    throw new Error(`Code: 516. DB::Exception: ${String(user)}: Authentication failed. (AUTHENTICATION_FAILED)`);
  }
}

// A statement is a string to chdb, so an insert's binary rows reach it through a file.
async function execute(session: Session, text: Buffer, format: string): Promise<Uint8Array> {
  const insert = /^(\s*INSERT\s+INTO\s+[^\s(]+\s*(?:\([^)]*\))?)\s*(FORMAT\s+\w+)[ \t]*\n?/i.exec(text.toString("latin1", 0, 16_384));
  if (!insert) return (await session.queryAsync(new TextDecoder("utf-8", { fatal: true }).decode(text), { format })).bytes();
  const file = join(dir, randomUUID());
  try {
    await writeFile(file, text.subarray(insert[0].length));
    await session.queryAsync(`${insert[1]} FROM INFILE ${quote(file)} ${insert[2]}`);
    return new Uint8Array();
  } finally {
    await rm(file, { force: true });
  }
}

async function answer(request: IncomingMessage): Promise<Uint8Array | string> {
  const { pathname, search, searchParams: parameters } = new URL(request.url ?? "/", "http://shim");
  if (request.method === "GET" && (pathname === "/ping" || !search)) return "Ok.\n";
  const sent = await buffer(request);
  authenticate(request, parameters);
  const query = parameters.get("query");
  const text = Buffer.concat([Buffer.from(query ? `${query}\n` : ""), request.headers["content-encoding"] === "gzip" ? gunzipSync(sent) : sent]);
  const prepared = await prepare(preambleOf(request.method, parameters));
  try {
    return await execute(prepared.session, text, parameters.get("default_format") ?? "TabSeparated");
  } finally {
    if (idle.push(prepared) > maxIdle) idle.shift()?.session.close();
  }
}

function refuse(response: ServerResponse, error: unknown): void {
  const message = error instanceof Error ? error.message : String(error);
  const [text, code] = /Code: (\d+)\..*/s.exec(message) ?? [`Code: 1002. DB::Exception: ${message}`, "1002"];
  response.writeHead(statuses[code] ?? 500, { "X-ClickHouse-Exception-Code": code }).end(`${text}\n`);
}

createServer({ maxHeaderSize: 1 << 20, keepAliveTimeout: 30_000 }, (request, response) => {
  answer(request).then(
    (body) => response.end(body),
    (error: unknown) => refuse(response, error),
  );
}).listen(Number(port), address);
