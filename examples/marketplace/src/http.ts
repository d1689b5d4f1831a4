// Stands in for your web framework, with its templates and sessions.
import { createServer, type IncomingMessage, type Server } from "node:http";
import { isUser } from "./shop.js";

const MAX_BODY_BYTES = 1024 * 1024;

export interface Reply {
  status?: number;
  headers?: Record<string, string>;
  body?: string | Buffer;
}

/** Handlers by method and path, such as "GET /". */
export type Routes = Record<string, (request: IncomingMessage, query: URLSearchParams) => Promise<Reply>>;

export class HttpError extends Error {
  constructor(
    readonly status: number,
    message: string,
  ) {
    super(message);
  }
}

export function json(value: unknown): Reply {
  return { headers: { "content-type": "application/json" }, body: JSON.stringify(value) };
}

export function redirect(location: string, headers?: Reply["headers"]): Reply {
  return { status: 303, headers: { location, ...headers } };
}

export interface Html {
  markup: string;
}

/** A template that escapes the strings put into it. */
export function html(parts: TemplateStringsArray, ...values: (string | Html | Html[])[]): Html {
  const escape = (text: string) => text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
  const markupOf = (value: string | Html) => (typeof value === "string" ? escape(value) : value.markup);
  return { markup: String.raw({ raw: parts }, ...values.map((value) => [value].flat().map(markupOf).join(""))) };
}

export function page({ markup }: Html): Reply {
  return { headers: { "content-type": "text/html" }, body: `<!doctype html>${markup}` };
}

export async function rawBody(request: IncomingMessage): Promise<Buffer> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MAX_BODY_BYTES) throw new HttpError(413, "The body is too large");
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** Asks for no password, which is why the example listens on loopback only. */
export function signIn(user: string): Reply {
  if (!isUser(user)) throw new HttpError(404, "There is no such user");
  return redirect("/", { "set-cookie": `user=${user}; HttpOnly; SameSite=Strict` });
}

export function signOut(location: string): Reply {
  return redirect(location, { "set-cookie": "user=; Max-Age=0" });
}

export function visitor(request: IncomingMessage): string | undefined {
  const user = /(?:^|; )user=(\w+)/.exec(request.headers.cookie ?? "")?.[1];
  return user && isUser(user) ? user : undefined;
}

export function signedInUser(request: IncomingMessage): string {
  const user = visitor(request);
  if (!user) throw new HttpError(401, "Sign in to the shop first.");
  return user;
}

async function dispatch(routes: Routes, request: IncomingMessage): Promise<Reply> {
  try {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://localhost");
    const handler = routes[`${request.method} ${pathname}`];
    if (!handler) throw new HttpError(404, "There is no such page");
    return await handler(request, searchParams);
  } catch (error) {
    if (error instanceof HttpError) return { status: error.status, body: error.message };
    console.error(error);
    return { status: 500 };
  }
}

export function serve(routes: Routes): Server {
  return createServer(async (request, response) => {
    const { status = 200, headers, body } = await dispatch(routes, request);
    response.writeHead(status, { "content-type": "text/plain", ...headers }).end(body);
  });
}
