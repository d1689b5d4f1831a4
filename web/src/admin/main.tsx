import { keepFocus } from "bida-ui/controls/keep-focus.ts";
import { ignoreSecondClicks } from "bida-ui/controls/second-click.ts";
import { LanguageContext, useLanguageOf } from "bida-ui/i18n/index.ts";
import { render } from "preact";
import { language } from "../app/preferences";
import { session } from "./session";
import { Shell } from "./shell";
import { SignIn } from "./sign-in";
import "./styles/index.css";

function Console() {
  return (
    <LanguageContext.Provider value={useLanguageOf(language.value)}>
      {session.value ? <Shell session={session.value} /> : <SignIn />}
    </LanguageContext.Provider>
  );
}

const root = document.getElementById("app") as HTMLElement;
render(<Console />, root);
keepFocus(root);
ignoreSecondClicks(root);
