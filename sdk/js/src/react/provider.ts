// By the package's name, so that the app's bundler picks the entry point for its platform.
import { Bida } from "bida";
import { createContext, createElement, useEffect, useMemo, type ReactElement, type ReactNode } from "react";
import type { Client, Live, Options } from "../api.js";
import { ClientHolder, type Held } from "./client-holder.js";

/** For a provider that opens and closes a client itself. */
interface OpeningProps {
  url: string;
  /** Without a user there is no client. A new user or url closes the client and opens another. */
  user: string | null | undefined;
  /** The latest one is used each time that the client needs a token. A new one does not reopen the client. */
  token: Options["token"];
  /** Opens the client, and may add options such as `storage`. Default: `Bida.open`. */
  open?: (options: Options) => Promise<Client>;
  client?: never;
}

/** For a client that the app opens and closes. */
interface GivenProps {
  /** `undefined` while the app is opening it. */
  client: Client | undefined;
  url?: never;
  user?: never;
  token?: never;
  open?: never;
}

export type BidaProviderProps = (OpeningProps | GivenProps) & { children?: ReactNode };

const SIGNED_OUT: Held = { failure: { code: "logged_out", message: "BidaProvider has no user" } };

/**
 * The value is a store that stays the same while its client opens. A new context value would make React give up
 * hydrating the Suspense boundaries below, and a new user's store is empty in the very render that names that user.
 */
export const HeldContext = createContext<Live<Held> | undefined>(undefined);

function constant(held: Held): Live<Held> {
  return { get: () => held, subscribe: () => () => {} };
}

/** Gives the hooks below it a client. It always renders its children, on a server too, where it opens nothing. */
export function BidaProvider(props: BidaProviderProps): ReactElement {
  const { client, url = "", user, token = "", open = Bida.open, children } = props;
  const isGiven = "client" in props;
  const store = useMemo(() => {
    if (isGiven) return constant({ client });
    return user ? new ClientHolder({ url, user }, { token, open }) : constant(SIGNED_OUT);
  }, [isGiven, client, url, user]);
  const holder = store instanceof ClientHolder ? store : undefined;
  // Only the current holder gets these, so a client that is closing never asks for the next user's token.
  useEffect(() => holder?.setSources({ token, open }), [holder, token, open]);
  useEffect(() => holder?.start(), [holder]);
  return createElement(HeldContext.Provider, { value: store }, children);
}
