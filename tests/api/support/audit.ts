import { below, type Description, type Ref } from "./description.js";
import type { Call, Conversation, Traffic } from "./traffic.js";

export const CLIENT_MESSAGE = "frames.yaml#/$defs/ClientMessage";
export const SERVER_MESSAGE = "frames.yaml#/$defs/ServerMessage";
const JSON_SCHEMA = ["content", "application/json", "schema"];

export function routeOf(method: string, path: string): Ref {
  return below("openapi.yaml#/paths", path.replace(/^\/v1\/files\/.*/, "/v1/files/{file}"), method.toLowerCase());
}

export const bodyOf = (operation: Ref): Ref => below(operation, "requestBody", ...JSON_SCHEMA);

/** Compares recorded traffic with the description, in both directions. */
export class Audit {
  /** What the server said that the description does not allow, or does not mention. */
  readonly faults: string[] = [];
  private readonly seen = new Set<string>();

  constructor(
    private readonly api: Description,
    traffic: Traffic,
  ) {
    for (const call of traffic.calls) this.checkCall(call);
    for (const conversation of traffic.conversations) this.checkConversation(conversation);
    for (const call of traffic.hooks) this.checkHook(call);
  }

  /** What the description mentions and the traffic lacks. */
  get unseen(): string[] {
    const frameParts = [CLIENT_MESSAGE, SERVER_MESSAGE].flatMap((ref) => this.api.parts(ref));
    const described = [
      ...this.operations().flatMap((operation) => this.partsOf(operation)),
      ...frameParts,
      ...frameParts.filter((part) => part.endsWith("/properties/type")).map(onWebSocket),
    ];
    return [...new Set(described)].filter((part) => !this.seen.has(part));
  }

  private operations(): Ref[] {
    return ["openapi.yaml#/paths", "openapi.yaml#/webhooks"].flatMap((section) =>
      Object.entries<object>(this.api.at(section)).flatMap(([name, methods]) =>
        Object.keys(methods).map((method) => below(section, name, method)),
      ),
    );
  }

  private partsOf(operation: Ref): string[] {
    const statuses = Object.keys(this.api.at(operation).responses).map((key) => below(operation, "responses", key));
    const headers = statuses.flatMap((status) => this.headersOf(this.api.follow(status)));
    const bodies = [bodyOf(operation), ...statuses.map((status) => below(this.api.follow(status), ...JSON_SCHEMA))];
    return [
      ...statuses,
      ...headers,
      ...bodies.filter((body) => this.api.at(body)).flatMap((body) => this.api.parts(body)),
    ];
  }

  private headersOf(response: Ref): Ref[] {
    return Object.keys(this.api.at(response).headers ?? {}).map((name) => below(response, "headers", name));
  }

  private checkCall(call: Call): void {
    const operation = routeOf(call.method, call.path);
    if (!this.api.at(operation)) return void this.faults.push(`${operation} is not described`);
    if (call.body !== undefined && this.api.at(bodyOf(operation))) this.noteRequest(bodyOf(operation), call.body);
    if (call.answer.status < 300) this.checkRequestHeaders(operation, call);
    this.checkAnswer(operation, call);
  }

  private checkHook(call: Call): void {
    const operation = below("openapi.yaml#/webhooks", call.path.slice(1), call.method.toLowerCase());
    this.checkRequestHeaders(operation, call);
    this.check(bodyOf(operation), call.body);
    this.checkAnswer(operation, call);
  }

  private checkRequestHeaders(operation: Ref, { headers }: Call): void {
    for (const [index, parameter] of (this.api.at(operation).parameters ?? []).entries()) {
      if (parameter.in !== "header") continue;
      this.checkHeader(below(operation, "parameters", index), headers[parameter.name.toLowerCase()]);
    }
  }

  private checkHeader(place: Ref, value: unknown): void {
    const header = this.api.follow(place);
    if (value !== undefined) this.seen.add(place);
    if (value !== undefined || this.api.at(header).required) this.check(below(header, "schema"), value);
  }

  private checkAnswer(operation: Ref, { answer: { status, headers, json } }: Call): void {
    const keys = [status, `${String(status)[0]}XX`];
    const listed = keys.map((key) => below(operation, "responses", key)).find((ref) => this.api.at(ref));
    if (!listed) return void this.faults.push(`${operation} does not describe the status ${status}`);
    this.seen.add(listed);
    const response = this.api.follow(listed);
    for (const header of this.headersOf(response))
      this.checkHeader(header, headers[header.split("/").at(-1)!.toLowerCase()]);
    if (this.api.at(below(response, ...JSON_SCHEMA))) this.check(below(response, ...JSON_SCHEMA), json);
    else if (json !== undefined) this.faults.push(`${listed} describes no body`);
  }

  private checkConversation({ sent, received }: Conversation): void {
    const parts = [
      ...sent.flatMap((message) => this.noteRequest(CLIENT_MESSAGE, message)),
      ...received.flatMap((text) => this.check(SERVER_MESSAGE, JSON.parse(text))),
    ];
    for (const part of parts) this.seen.add(onWebSocket(part));
    // The schema of frames allows any `ok`, while the route says which one answers this request.
    const requests = sent.flat();
    for (const ok of received.flatMap((text) => JSON.parse(text)).filter(({ type }) => type === "ok")) {
      const { type } = requests.find(({ id }) => id === ok.id);
      this.check(below(routeOf("POST", `/v1/${type}`), "responses", 200, ...JSON_SCHEMA), ok);
    }
  }

  /** The tour makes bad requests on purpose. They are no fault, and count for nothing. */
  private noteRequest(ref: Ref, value: unknown): string[] {
    return this.api.fault(ref, value) ? [] : this.note(ref, value);
  }

  private check(ref: Ref, value: unknown): string[] {
    const fault = this.api.strictFault(ref, value);
    if (!fault) return this.note(ref, value);
    this.faults.push(`${ref}:${fault} in ${JSON.stringify(value)}`);
    return [];
  }

  private note(ref: Ref, value: unknown): string[] {
    const parts = this.api.partsIn(ref, value);
    for (const part of parts) this.seen.add(part);
    return parts;
  }
}

const onWebSocket = (part: string) => `${part} on a WebSocket`;
