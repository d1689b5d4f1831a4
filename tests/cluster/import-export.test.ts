import { expect, test } from "vitest";
import { asAdmin, expectSameViews, exportFrom, inputFile, liveALittle, message, succeeds } from "../cli/archive.js";
import { EXIT, startScene } from "../cli/support.js";
import { sharedServices } from "./support/index.js";

const services = sharedServices();

test("a server's export imports through one node of a cluster, and comes out of another the same", async () => {
  const [{ server }, { a, b }] = await Promise.all([startScene(), services.cluster()]);
  await liveALittle(server);
  const busy = Array.from({ length: 3000 }, (_, id) => message(id, { chat: `group:g${id % 20}`, from: `u${id % 7}` }));
  await succeeds(asAdmin(server, ["import", inputFile(busy)]));
  const original = await exportFrom(server);

  await succeeds(asAdmin(a, ["import", original.path]));
  await expectSameViews(server, b);
  const sorted = (lines: object[]) =>
    lines
      .slice(1)
      .map((line) => JSON.stringify(line))
      .sort();
  expect(sorted((await exportFrom(b)).lines)).toEqual(sorted(original.lines));

  const withFile = inputFile([message(1, { files: [{ path: "a" }] })], { "chat.files/a": "a" });
  expect(await asAdmin(a, ["import", withFile])).toMatchObject({
    code: EXIT.refused,
    stderr: expect.stringMatching(/line 1: .* this server takes none/),
  });
});
