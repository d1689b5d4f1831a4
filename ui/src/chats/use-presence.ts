import { useMemo } from "preact/hooks";
import { useKit, useLive } from "../kit";

/** Whether `user` is online; undefined when that is unknown, or no user is given. */
export function usePresence(user: string | undefined): boolean | undefined {
  const { client } = useKit();
  return useLive(useMemo(() => (user === undefined ? undefined : client.presence(user)), [client, user]));
}
