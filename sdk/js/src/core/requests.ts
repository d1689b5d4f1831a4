import type { Limits, Query, Write } from "../protocol.js";
import { byteLength } from "./check.js";

/** A `load` fills the local store and goes ahead of waiting writes. A `query` is the app's, and keeps its turn. */
export type RequestKind = "write" | "query" | "load";

export interface Request {
  id: string;
  kind: RequestKind;
  frame: Write | Query;
  bytes: number;
}

/** The unanswered requests: those in flight on this connection, in the order sent, and those waiting for room. */
export class Requests {
  private flightBytes = 0;
  private readonly flight = new Map<string, Request>();
  private readonly loads = new Map<string, Request>();
  private waiting = new Map<string, Request>();

  get oldestInFlight(): Request | undefined {
    return this.flight.values().next().value;
  }

  inFlight(id: string): Request | undefined {
    return this.flight.get(id);
  }

  /** Adding one that is there already changes nothing. */
  add(id: string, kind: RequestKind, frame: Write | Query): void {
    if (this.flight.has(id) || this.waiting.has(id)) return;
    const request = { id, kind, frame: { ...frame, id }, bytes: 0 };
    request.bytes = byteLength(JSON.stringify(request.frame));
    (kind === "load" ? this.loads : this.waiting).set(id, request);
  }

  remove(id: string): void {
    this.flightBytes -= this.flight.get(id)?.bytes ?? 0;
    this.flight.delete(id);
    this.waiting.delete(id);
  }

  /** Puts in flight as many as the limits allow, and returns them. */
  launch({ unansweredRequests, unansweredBytes }: Limits): Request[] {
    const launched: Request[] = [];
    for (const queue of [this.loads, this.waiting]) {
      for (const request of queue.values()) {
        const isFull = this.flight.size >= unansweredRequests || this.flightBytes + request.bytes > unansweredBytes;
        if (isFull && this.flight.size) return launched;
        queue.delete(request.id);
        this.flight.set(request.id, request);
        this.flightBytes += request.bytes;
        launched.push(request);
      }
    }
    return launched;
  }

  /** The connection is gone: the writes wait again in their order, and the queries are forgotten. */
  land(): void {
    const writes = [...this.flight.values(), ...this.waiting.values()].filter((request) => request.kind === "write");
    this.waiting = new Map(writes.map((request) => [request.id, request]));
    this.flight.clear();
    this.loads.clear();
    this.flightBytes = 0;
  }
}
