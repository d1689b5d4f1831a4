import { Activity, Flag, Route as TraceIcon, ScrollText, User, Users } from "lucide-preact";
import { Logo } from "../app/parts";
import { Account } from "./account";
import { t } from "./i18n";
import { CurrentPage } from "./pages";
import { Toasts } from "./parts/toasts";
import { linkTo, route, type Route } from "./route";
import type { Session } from "./session";
import { useExpiry } from "./use-expiry";

const SECTIONS = [
  ["overview", Activity],
  ["reports", Flag],
  ["users", User],
  ["groups", Users],
  ["trace", TraceIcon],
  ["audit", ScrollText],
] as const;

function sectionOf(shown: Route): Route["page"] {
  if (shown.page === "chat") return shown.as === undefined ? "groups" : "users";
  if (shown.page === "user") return "users";
  return shown.page === "group" ? "groups" : shown.page;
}

export function Shell({ session }: { session: Session }) {
  const text = t();
  const section = sectionOf(route.value);
  useExpiry(session.expiresAtMs);
  return (
    <div class="console">
      <header class="sidebar">
        <span class="brand">
          <Logo sizePx={28} />
          Bida <span class="tag">{text.console}</span>
        </span>
        <nav aria-label={text.sections}>
          {SECTIONS.map(([page, Icon]) => (
            <a key={page} href={linkTo({ page })} aria-current={page === section ? "page" : undefined}>
              <Icon />
              {text[page].title}
            </a>
          ))}
        </nav>
        <Account session={session} />
      </header>
      <main>
        <CurrentPage />
        <Toasts />
      </main>
    </div>
  );
}
