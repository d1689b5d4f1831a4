import { request as plainRequest, type IncomingHttpHeaders } from "node:http";
import { request as tlsRequest } from "node:https";
import { buffer } from "node:stream/consumers";

export interface HttpOptions {
  /** POST when there is a body, else GET. */
  method?: string;
  token?: string;
  /** Text and bytes go as they are; anything else goes as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  /** For https: the certificates to trust, as PEM. */
  ca?: string;
}

export interface HttpAnswer {
  status: number;
  headers: IncomingHttpHeaders;
  bytes: Buffer;
  text: string;
  /** The parsed body, when the server called it JSON. */
  json: any;
}

/** One HTTP call on a connection of its own. Unlike `fetch` it may set any header, Host and Origin included. */
export function httpCall(url: string, options: HttpOptions = {}): Promise<HttpAnswer> {
  const { body, token, method = body === undefined ? "GET" : "POST" } = options;
  const headers = { ...(token === undefined ? {} : { authorization: `Bearer ${token}` }), ...options.headers };
  const payload = typeof body === "string" || body instanceof Uint8Array ? body : JSON.stringify(body);
  const request = url.startsWith("https:") ? tlsRequest : plainRequest;
  return new Promise((resolve, reject) => {
    const call = request(url, { method, headers, agent: false, ca: options.ca }, (response) => {
      buffer(response)
        .then((bytes) => {
          const text = bytes.toString();
          const isJson = text !== "" && response.headers["content-type"]?.includes("json");
          const json = isJson ? JSON.parse(text) : undefined;
          resolve({ status: response.statusCode!, headers: response.headers, bytes, text, json });
        })
        .catch(reject);
    });
    call.on("error", reject).end(payload);
  });
}
