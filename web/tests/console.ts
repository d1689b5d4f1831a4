import type { Server, TokenOptions } from "bida-tests/harness";
import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { button, useStage } from "./stage";

export const SUPPORT = "sam";

export function supportToken(server: Server, options: TokenOptions = {}): string {
  return server.token(SUPPORT, { ...options, support: true });
}

export async function enterToken(page: Page, token: string): Promise<void> {
  await page.getByLabel(/Support token|客服令牌/).fill(token);
  await page.keyboard.press("Enter");
}

/** The stage, with a way to open the console at `hash` with a support token. */
export function useConsoleStage() {
  const stage = useStage();
  async function openConsole(server: Server, hash = "", options?: BrowserContextOptions): Promise<Page> {
    const page = await stage.visit(server, `admin${hash}`, options);
    await enterToken(page, supportToken(server));
    await page.getByRole("navigation").waitFor();
    return page;
  }
  return { ...stage, openConsole };
}

export function link(scope: Page | Locator, name: string): Locator {
  return scope.getByRole("link", { name, exact: true });
}

export function goToSection(page: Page, name: string): Promise<void> {
  return link(page.getByRole("navigation"), name).click();
}

export function heading(page: Page, name: string): Locator {
  return page.getByRole("heading", { name, exact: true });
}

/** Presses a button, and then `answer` in the question that it opens. */
export async function confirm(scope: Locator, action: string, answer: string): Promise<void> {
  await button(scope, action).click();
  await button(scope.page().getByRole("dialog"), answer).click();
}

/** The value that stands beside `label` in a list of facts or in a chart's legend. */
export function fact(scope: Page | Locator, label: string): Locator {
  return scope.locator(`dt:text-is("${label}") + dd`);
}
