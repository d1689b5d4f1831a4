/** Importing this defines the kit's elements. On a server, which has none, it does nothing. */

import { LoneConversation } from "./conversation/lone-conversation";
import { defineElement } from "./elements/element";
import { Inbox } from "./inbox";
import { UnreadBadge } from "./unread-badge";

export type * from "./api";

if (typeof customElements !== "undefined") {
  defineElement("bida-inbox", { content: Inbox, isPanel: true });
  defineElement("bida-conversation", { content: LoneConversation, isPanel: true });
  defineElement("bida-unread", { content: UnreadBadge, isPanel: false });
}
