/** The page's side of the tests, as `window.app`. */

import { createRoot, hydrateRoot, type Root } from "react-dom/client";
import { App } from "./app.js";

export { Bida } from "bida";
export { version } from "react";
export { gate, latest, renders } from "./app.js";

let root: Root | undefined;
const container = () => document.querySelector("main")!;

export function render(props: object): void {
  root ??= createRoot(container());
  root.render(<App {...props} />);
}

export function hydrate(props: object): void {
  root = hydrateRoot(container(), <App {...props} />);
}

export const unmount = () => root?.unmount();
