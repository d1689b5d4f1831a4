// What the app's back end hears of files.
import { expect, test } from "vitest";
import { BackEnd, SECRET } from "../../hooks/support.js";
import type { Home } from "./homes.js";
import { UNKNOWN_FILE } from "./transfers.js";

const PHOTO = { filename: '猫 "1".png', filetype: "image/png" };
const SHOWN = { name: PHOTO.filename, type: "image/png", size: 7 };

export function hookCases(home: Home): void {
  async function sceneWithApp(urlFlag: string, flags = {}) {
    const app = await BackEnd.start();
    const scene = await home.ownScene({ flags: { [urlFlag]: app.url, "--webhook-secret": SECRET, ...flags } });
    const [alice, bob] = scene.users("alice", "bob");
    return { app, scene, alice, bob, file: await alice.files.upload("a photo", PHOTO) };
  }

  test("webhooks show a message's files with their names, and those of an edit or a recall do not", async () => {
    const { app, alice, bob, file } = await sceneWithApp("--webhook-url", { "--push-after": "100ms" });
    const preview = await alice.files.upload("small");
    const entry = { file, preview, width: 4, height: 3 };
    await alice.must("send", { chat: bob.chat, files: [entry] });
    await app.waitForAccepted(2);
    await alice.must("edit", { chat: bob.chat, seq: 1, text: "a caption" });
    await app.waitForAccepted(3);
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    expect((await app.waitForAccepted(4)).map(({ type, data }) => [type, data.files]).sort()).toEqual([
      ["message.created", [{ ...entry, ...SHOWN }]],
      ["message.edited", undefined],
      ["message.recalled", undefined],
      ["message.unread", [{ ...entry, ...SHOWN }]],
    ]);
  });

  test("check.send shows the files with their names, and can reject them but not rewrite them", async () => {
    const { app, scene, alice, bob, file } = await sceneWithApp("--check-url");
    const send = (answer: object) => {
      app.answer = () => answer;
      return alice.ask("send", { chat: bob.chat, text: "look", files: [{ file }] });
    };
    expect(await send({ action: "reject", reason: "No cats" })).toMatchObject({ code: "rejected", message: "No cats" });
    expect(app.calls[0].data.files).toEqual([{ file, ...SHOWN }]);
    expect(await send({ action: "rewrite", files: [] })).toMatchObject({ code: "rejected" });
    expect((await bob.files.get(file)).status).toBe(404);

    expect(await send({ action: "rewrite", text: null })).toMatchObject({ seq: 1 });
    const [message] = await bob.history(alice.chat);
    expect([message.text, message.files]).toEqual([undefined, [{ file, ...SHOWN }]]);
    await alice.must("recall", { chat: bob.chat, seq: 1 });
    await scene.expectErased(file);
  });

  test("with a check too, a send of a missing file is not remembered, and its repeat is checked anew", async () => {
    const { app, alice, bob, file } = await sceneWithApp("--check-url");
    app.answer = () => ({ action: "allow" });
    const foreign = await bob.files.upload("a", { filename: "not hers" });
    const send = (file: string) => alice.ask("send", { id: "k", chat: bob.chat, files: [{ file }] });
    for (const bad of [UNKNOWN_FILE, foreign]) expect(await send(bad)).toMatchObject({ code: "not_found", file: bad });
    expect(await send(file)).toMatchObject({ seq: 1 });
    expect(app.calls.at(-1)!.data.files).toEqual([{ file, ...SHOWN }]);
  });

  test("a file that is finished only while its send is being checked does not get past the check unnamed", async () => {
    const { app, alice, bob } = await sceneWithApp("--check-url");
    const file = await alice.files.create(1, { filename: "virus.exe" });
    app.answer = async ({ data }) => {
      await alice.files.patch(file, 0, Buffer.from("a"));
      return { action: data.files[0].name === "virus.exe" ? "reject" : "allow" };
    };
    expect(["rejected", "not_found"]).toContain(await alice.verdict("send", { chat: bob.chat, files: [{ file }] }));
  });
}
