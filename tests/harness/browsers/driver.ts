export const VIEWPORT = { width: 1100, height: 720 };

/** WebDriver's codes for the keys that type no character. */
export const KEY_CODES = { Backspace: "\uE003", Tab: "\uE004", Enter: "\uE006", Escape: "\uE00C", ArrowUp: "\uE013" };

export type Key = keyof typeof KEY_CODES;

export interface Point {
  x: number;
  y: number;
}

/** The little that each browser must provide for a tab. Its input is trusted, as a user's is. */
export interface TabDriver {
  /** These two resolve after the page's load event. */
  goto(url: string): Promise<void>;
  reload(): Promise<void>;
  /** Evaluates an expression whose value is a promise of a string. */
  evaluate(expression: string): Promise<string>;
  bringToFront(): Promise<void>;
  moveMouse(to: Point): Promise<void>;
  click(at: Point): Promise<void>;
  /** Presses and releases each key: a `Key`, or one character. */
  press(keys: string[]): Promise<void>;
  /** As PNG. */
  screenshot(): Promise<Buffer>;
  close(): Promise<void>;
}

/** Tabs that share their storage with each other and with nothing else. */
export interface ProfileDriver {
  newTab(): Promise<TabDriver>;
  /** What its pages have thrown and not caught. */
  errors(): string[];
  close(): Promise<void>;
}

export interface BrowserDriver {
  newProfile(): Promise<ProfileDriver>;
  close(): Promise<void>;
}

/** Input in the form that both WebDriver and WebDriver BiDi take. */
export const inputActions = {
  moveMouse: (to: Point) => [{ type: "pointer", id: "mouse", actions: [{ type: "pointerMove", ...to, duration: 0 }] }],
  click(at: Point) {
    const press = ["pointerDown", "pointerUp"].map((type) => ({ type, button: 0 }));
    return [{ type: "pointer", id: "mouse", actions: [{ type: "pointerMove", ...at, duration: 0 }, ...press] }];
  },
  press(keys: string[]) {
    const values = keys.map((key) => KEY_CODES[key as Key] ?? key);
    const actions = values.flatMap((value) => ["keyDown", "keyUp"].map((type) => ({ type, value })));
    return [{ type: "key", id: "keyboard", actions }];
  },
};
