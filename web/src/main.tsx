import { render } from "preact";
import { route } from "./app/route";
import { loadServerInfo } from "./app/server";
import { session } from "./app/session";
import { SignedIn } from "./app/signed-in";
import { SignIn } from "./app/sign-in";
import { BreakItPage } from "./break-it/page";
import { Toast } from "./ui/toast";
import "./styles/index.css";

function Page() {
  if (route.value.page === "break-it") return <BreakItPage />;
  if (!session.value) return <SignIn />;
  return <SignedIn key={session.value.user} session={session.value} chat={route.value.chat} />;
}

render(
  <>
    <Page />
    <Toast />
  </>,
  document.getElementById("app") as HTMLElement,
);
void loadServerInfo();

// Browsers allow a worker only on HTTPS and loopback. Without one, loading the page needs the server.
if ("serviceWorker" in navigator) navigator.serviceWorker.register("/service-worker.js").catch(console.warn);
