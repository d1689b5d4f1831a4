/** Turns all that has happened since the last commit into the next one. */

import type { Failure } from "../errors.js";
import type { InboxEvent, Query, QueryResult, ResetReason, Welcome } from "../protocol.js";
import type { Draft, Verdict } from "./draft.js";
import { applyEvent, keyForEvent } from "./events.js";
import { applyAnswer } from "./loads.js";
import { discard, dropSent, enqueue, keyForWrite, retry, settleByAnswer } from "./outbox.js";
import { BLOCKS, CHATS, MEMBERS, MESSAGES, type IdentifiedWrite } from "./records.js";

export type OutboxCommand =
  | { type: "write"; request: IdentifiedWrite }
  | { type: "retry"; id: string; newId: string }
  | { type: "discard"; id: string };

export interface LoadStep {
  type: "load";
  id: string;
  query: Query;
  answer: QueryResult;
}

export type Step =
  | OutboxCommand
  | LoadStep
  | { type: "welcome"; welcome: Welcome }
  | { type: "event"; event: InboxEvent }
  | { type: "verdict"; verdict: Verdict }
  | { type: "pong"; head: number }
  | { type: "handled"; key: string };

/** What is to be done once the draft is committed, and not before. */
export interface Outcome {
  /** Answers whose `head` the cursor has not reached. They go in front of the next steps. */
  held: LoadStep[];
  /** The ids of the loads that are over. */
  loaded: string[];
  refused: Map<Step, Failure>;
  acknowledge: boolean;
  reset?: ResetReason;
}

export interface Context {
  now: number;
  hasHandler: boolean;
}

/** The record, besides the resident ones, that `decide` will read for this step. */
export function keyForStep(step: Step): string | undefined {
  if (step.type === "event") return keyForEvent(step.event);
  if (step.type === "write") return keyForWrite(step.request);
}

export function decide(draft: Draft, steps: readonly Step[], context: Context): Outcome {
  const outcome: Outcome = { held: [], loaded: [], refused: new Map(), acknowledge: false };
  for (const step of steps) {
    const refusal = takeStep(draft, step, context, outcome);
    if (refusal) outcome.refused.set(step, refusal);
    applyDueLoads(draft, outcome);
  }
  return outcome;
}

function takeStep(draft: Draft, step: Step, context: Context, outcome: Outcome): Failure | void {
  switch (step.type) {
    case "write":
      return enqueue(draft, step.request, context.now);
    case "retry":
      return retry(draft, step.id, step.newId, context.now);
    case "discard":
      return discard(draft, step.id);
    case "verdict":
      return settleByAnswer(draft, step.verdict);
    case "handled":
      return draft.delete(step.key);
    case "load":
      return void outcome.held.push(step);
    case "welcome":
      outcome.reset = step.welcome.reset;
      return takeWelcome(draft, step.welcome);
    case "pong":
      return noteHead(draft, step.head);
    case "event":
      return takeEvent(draft, step.event, context, outcome);
  }
}

const cursorPos = (draft: Draft) => draft.meta.cursor?.pos ?? 0;

function takeWelcome(draft: Draft, { cursor, head, reset, limits, admin }: Welcome): void {
  if (admin !== draft.meta.admin) draft.updateMeta({ admin });
  const merged = { ...draft.meta.limits, ...limits };
  if (JSON.stringify(merged) !== JSON.stringify(draft.meta.limits)) draft.updateMeta({ limits: merged });
  if (draft.meta.cursor && !reset) return noteHead(draft, head);
  for (const prefix of [CHATS, MESSAGES, MEMBERS, BLOCKS]) draft.clear(prefix);
  dropSent(draft);
  draft.updateMeta({ cursor, reload: {} });
}

/** With no event left to come, a confirmed send has none: it repeated an old one, whose chat is gone. */
function noteHead(draft: Draft, head: number): void {
  if (head <= cursorPos(draft)) dropSent(draft);
}

/** A repeat is only acknowledged. An event after a gap is not even that, so the server pushes again. */
function takeEvent(draft: Draft, event: InboxEvent, { hasHandler }: Context, outcome: Outcome): void {
  const next = cursorPos(draft) + 1;
  if (event.pos > next) return;
  outcome.acknowledge = true;
  if (event.pos < next) return;
  applyEvent(draft, event, hasHandler);
  draft.updateMeta({ cursor: { pos: event.pos, at: event.at } });
}

function applyDueLoads(draft: Draft, { held, loaded }: Outcome): void {
  for (let load = held[0]; load && load.answer.head <= cursorPos(draft); load = held[0]) {
    if (load.answer.head === cursorPos(draft)) applyAnswer(draft, load.query, load.answer);
    loaded.push(load.id);
    held.shift();
  }
}
