import type { NewGroup } from "bida";
import { createContext } from "preact";

/** What the form for a new group starts with. */
export interface GroupForm extends NewGroup {
  /** The refused `group.create` that this one corrects. */
  replaces?: string;
}

export interface Navigation {
  /** Opens a chat, at the message `seq` if that is given, or goes back to the list. */
  open(chat: string | undefined, seq?: number): void;
  startGroup(form: GroupForm): void;
}

/** Only an inbox provides it. A conversation on its own leads nowhere else. */
export const NavigationContext = createContext<Navigation | undefined>(undefined);
