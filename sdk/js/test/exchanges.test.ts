import { readdirSync, readFileSync } from "node:fs";
import { test } from "vitest";
import { Exchange } from "./support/exchange.js";

const FOLDER = new URL("../../../tests/exchanges/", import.meta.url);

for (const file of readdirSync(FOLDER).filter((name) => name.endsWith(".json"))) {
  const { about, start, steps } = JSON.parse(readFileSync(new URL(file, FOLDER), "utf8"));
  test(`${file}: ${about}`, async () => {
    const exchange = await Exchange.start({ start });
    await exchange.play(...steps);
  });
}
