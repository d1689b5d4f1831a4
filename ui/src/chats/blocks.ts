import type { Client } from "bida";
import { useLive } from "../kit";

/** The users whose block or unblock is still in the outbox. */
export function usePendingBlocks(client: Client): string[] {
  return useLive(client.outbox).flatMap(({ request, state }) =>
    request.type === "block" && state !== "failed" ? request.user : [],
  );
}
