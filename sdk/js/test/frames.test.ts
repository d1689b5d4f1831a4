import { removeDir, scratchDir } from "bida-tests/harness";
import { cpSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { expect, onTestFinished, test } from "vitest";
import { generateFrames, OUTPUT, readApi } from "../generate-frames.js";

test("the generated frame types match docs/api", async () => {
  expect(readFileSync(OUTPUT, "utf8"), "Run `npm run generate -w sdk/js`").toBe(await generateFrames());
});

test("a write and fields that are new in docs/api reach the app's types with no other change", async () => {
  const files = readApi();
  const [requests, answers] = [files["requests.yaml"].$defs, files["answers.yaml"].$defs];
  requests.StarRequest = structuredClone(requests.RecallRequest);
  requests.StarRequest.properties.type.const = "star";
  files["frames.yaml"].$defs.ClientFrame.oneOf.push({ $ref: "requests.yaml#/$defs/StarRequest" });
  files["openapi.yaml"].paths["/v1/star"] = files["openapi.yaml"].paths["/v1/recall"];
  answers.Chat.allOf[1].properties.starred = { type: "array", items: { $ref: "common.yaml#/$defs/Count" } };
  answers.Message.allOf[1].properties.stars = { $ref: "common.yaml#/$defs/Count" };
  const generated = await generateFrames(files);
  expect(generated).toContain('star: ["chat", "seq"]');

  const folder = scratchDir();
  onTestFinished(() => removeDir(folder));
  cpSync(new URL("../src", import.meta.url), pathToFileURL(folder), { recursive: true });
  writeFileSync(join(folder, "frames.generated.ts"), generated);
  writeFileSync(
    join(folder, "app.ts"),
    `import type { Bida, Queued } from "./index.js";
    declare const bida: Bida;
    const [summary] = bida.chats.get();
    export const starred: number[] | undefined = summary.starred;
    export const stars: number | undefined = summary.last?.stars;
    export const queued: Promise<Queued<"star">> = bida.write({ type: "star", chat: "user:bob", seq: 1 });
    // @ts-expect-error: the write needs a seq
    bida.write({ type: "star", chat: "user:bob" });
    // @ts-expect-error: the count is a number
    export const text: string | undefined = summary.last?.stars;`,
  );
  const program = ts.createProgram([join(folder, "app.ts")], {
    strict: true,
    skipLibCheck: true,
    types: [],
    lib: ["lib.es2023.d.ts", "lib.dom.d.ts", "lib.dom.iterable.d.ts"],
    target: ts.ScriptTarget.ES2022,
    moduleResolution: ts.ModuleResolutionKind.Bundler,
  });
  const problems = ts.getPreEmitDiagnostics(program);
  expect(problems.map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"))).toEqual([]);
});
