// Only compiled. Each expected error shows that the types are there, and are not `any`.

import { Bida } from "bida";
import { sqliteStorage as expoStorage } from "bida/expo";
import { sqliteStorage } from "bida/node";
import { useUnread } from "bida/react";
import "bida/ui";

const bida = await Bida.open({ url: "", user: "", token: "", storage: sqliteStorage("a.db") });
// @ts-expect-error: an edit needs a seq
await bida.write({ type: "edit", chat: "user:bob" });
// @ts-expect-error: a database needs a name
expoStorage();
// @ts-expect-error: the count is a number
export const unread: string = useUnread();
// @ts-expect-error: a token is not a number
document.createElement("bida-inbox").token = 1;
