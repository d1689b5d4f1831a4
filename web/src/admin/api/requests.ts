import { endSession, session } from "../session";
import { Failure, post } from "./http";
import type { Queries, Writes } from "./protocol";

const ID_BYTES = 16;

async function request<Answer>(type: string, fields: object, signal?: AbortSignal): Promise<Answer> {
  const current = session.peek();
  if (!current) throw new Failure("unauthorized");
  try {
    return await post<Answer>(current.token, type, fields, signal);
  } catch (error) {
    if (error instanceof Failure && error.endsSession && session.peek() === current) endSession(error.code);
    throw error;
  }
}

export function query<Type extends keyof Queries>(
  type: Type,
  fields: Omit<Queries[Type]["request"], "type">,
  signal?: AbortSignal,
): Promise<Queries[Type]["ok"]> {
  return request(type, fields, signal);
}

export async function write<Type extends keyof Writes>(
  type: Type,
  fields: Omit<Writes[Type]["request"], "type" | "id">,
): Promise<void> {
  // `crypto.randomUUID` is missing on a page that is served over plain HTTP.
  const bytes = crypto.getRandomValues(new Uint8Array(ID_BYTES));
  const id = Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
  await request(type, { id, ...fields });
}
