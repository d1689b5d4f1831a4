import { Placeholder } from "bida-ui/controls/placeholder.tsx";
import { Compass } from "lucide-preact";
import { AuditPage } from "./audit/audit-page";
import { ChatPage } from "./chat/chat-page";
import { GroupPage } from "./groups/group-page";
import { GroupsPage } from "./groups/groups-page";
import { t } from "./i18n";
import { OverviewPage } from "./overview/overview-page";
import { Page } from "./parts/page";
import { UserPage } from "./people/user-page";
import { UsersPage } from "./people/users-page";
import { ReportsPage } from "./reports/reports-page";
import { route } from "./route";
import { TracePage } from "./trace/trace-page";

export function CurrentPage() {
  const shown = route.value;
  switch (shown.page) {
    case "overview":
      return <OverviewPage />;
    case "reports":
      return <ReportsPage />;
    case "users":
      return <UsersPage prefix={shown.prefix} />;
    case "user":
      return <UserPage key={shown.user} user={shown.user} />;
    case "groups":
      return <GroupsPage prefix={shown.prefix} />;
    case "group":
      return <GroupPage key={shown.chat} chat={shown.chat} />;
    case "chat": {
      const { chat, as, seq, before, after } = shown;
      return <ChatPage key={`${chat}\n${as}`} chatRef={{ chat, as }} place={{ seq, before, after }} />;
    }
    case "trace":
      return <TracePage from={shown.from} id={shown.id} user={shown.user} />;
    case "audit":
      return <AuditPage />;
    case "unknown":
      return (
        <Page title={t().console}>
          <Placeholder icon={Compass} {...t().unknownPage} />
        </Page>
      );
  }
}
