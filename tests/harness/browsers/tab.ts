import { waitFor } from "../wait.js";
import type { Key, Point, TabDriver } from "./driver.js";
import { aimAt, findAll, guardClick, reachablePoint, type Target } from "./in-page.js";

const IN_PAGE = [findAll, reachablePoint, aimAt, guardClick].join("\n");

function targetOf(target: Target | string): Target {
  return typeof target === "string" ? { css: target } : target;
}

/** A tab in any of the browsers, used as a person would use it. A string target is a CSS selector. */
export class Tab {
  constructor(private readonly driver: TabDriver) {}

  goto(url: string): Promise<void> {
    return this.driver.goto(url);
  }

  reload(): Promise<void> {
    return this.driver.reload();
  }

  bringToFront(): Promise<void> {
    return this.driver.bringToFront();
  }

  close(): Promise<void> {
    return this.driver.close();
  }

  screenshot(): Promise<Buffer> {
    return this.driver.screenshot();
  }

  /** Calls `read` in the page with each element that `target` names. Its results travel as JSON. */
  map<T>(target: Target | string, read: (element: any) => T): Promise<T[]> {
    return this.run(`findAll(${JSON.stringify(targetOf(target))}).map(${read})`);
  }

  texts(target: Target | string): Promise<string[]> {
    return this.map(target, (element) => element.textContent);
  }

  /** The texts of those elements whose middle a user can see without scrolling. */
  textsInView(target: Target | string): Promise<string[]> {
    return this.run(`findAll(${JSON.stringify(targetOf(target))}).filter(reachablePoint).map((e) => e.textContent)`);
  }

  /** Waits until a user can see such an element without scrolling. */
  async sees(target: Target | string): Promise<void> {
    await waitFor(async () => (await this.textsInView(target)).length, { what: `${JSON.stringify(target)} in view` });
  }

  /** Moves the mouse over `hovered`, again if need be, until it has clicked the `target` that this reveals. */
  async click(target: Target | string, { hovered = target } = {}): Promise<void> {
    const attempt = async () => {
      const over = await this.aim(hovered);
      if (over) await this.driver.moveMouse(over);
      const at = over && (await this.aim(target));
      if (!at) return false;
      await this.run(`guardClick(${JSON.stringify(targetOf(target))})`);
      await this.driver.click(at);
      return this.run<boolean>("window.endClick()");
    };
    await waitFor(attempt, { what: `a click to land on exactly one ${JSON.stringify(target)}` });
  }

  /** Presses a key for each character, wherever the focus is. */
  type(text: string): Promise<void> {
    return this.driver.press([...text]);
  }

  press(...keys: Key[]): Promise<void> {
    return this.driver.press(keys);
  }

  private aim(target: Target | string): Promise<Point | undefined> {
    return this.run(`aimAt(${JSON.stringify(targetOf(target))})`);
  }

  private async run<T>(expression: string): Promise<T> {
    const script = `(async () => { ${IN_PAGE}; return JSON.stringify({ value: await ${expression} }); })()`;
    return JSON.parse(await this.driver.evaluate(script)).value;
  }
}
