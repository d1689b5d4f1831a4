import { Validator } from "@seriousme/openapi-schema-validator";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import openapiTS, { astToString } from "openapi-typescript";
import ts from "typescript";
import { expect, onTestFinished, test } from "vitest";
import { removeDir, scratchDir } from "../harness/index.js";
import { API_DIR, readFiles } from "./support/description.js";

async function validate({ "openapi.yaml": document, ...schemas } = readFiles()) {
  const validator = new Validator();
  for (const [name, schema] of Object.entries(schemas)) await validator.addSpecRef(schema, name);
  return validator.validate(document);
}

test("the document is valid OpenAPI 3.1, and a broken one is not", async () => {
  expect(await validate()).toEqual({ valid: true });
  const broken = readFiles();
  delete broken["openapi.yaml"].components.responses.Later.description;
  expect(await validate(broken)).toMatchObject({ valid: false });
});

test("generated types accept right code and refuse wrong code", async () => {
  const dir = scratchDir();
  onTestFinished(() => removeDir(dir));
  writeFileSync(join(dir, "bida.ts"), astToString(await openapiTS(pathToFileURL(join(API_DIR, "openapi.yaml")))));
  writeFileSync(
    join(dir, "app.ts"),
    `import type { components, paths } from "./bida";
    type Send = paths["/v1/send"]["post"]["requestBody"]["content"]["application/json"];
    type Page = paths["/v1/events"]["post"]["responses"][200]["content"]["application/json"];
    export const send: Send = { id: "a1", chat: "user:bo", text: "Hi", data: { any: [1] } };
    // @ts-expect-error: a write needs an id
    export const unnamed: Send = { chat: "user:bo", text: "Hi" };
    export const emojis = (page: Page): string[] => page.events.flatMap((e) => (e.type === "reacted" ? e.emoji : []));
    type Webhook = components["schemas"]["Webhook"];
    export const badge = (hook: Webhook): number => (hook.type === "message.unread" ? hook.data.badge : 0);
    // @ts-expect-error: only message.unread has a badge
    export const anyBadge = (hook: Webhook) => hook.data.badge;`,
  );
  const program = ts.createProgram([join(dir, "app.ts")], { strict: true, types: [], lib: ["lib.es2022.d.ts"] });
  const problems = ts.getPreEmitDiagnostics(program);
  expect(problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});
