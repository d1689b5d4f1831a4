// Real damage in a server's table files.
import { spawnSync } from "node:child_process";
import { closeSync, openSync, readdirSync, readFileSync, readSync, writeSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import type { Server } from "../../harness/index.js";
import { ownScene, type SceneOptions } from "./scene.js";

/** The paths of the server's table files, oldest first. */
export function tablesOf(server: Server): string[] {
  const store = join(server.dataDir, "store");
  const names = readdirSync(store).filter((name) => name.endsWith(".sst"));
  return names.sort().map((name) => join(store, name));
}

/** Inverts one byte in place. Doing it again repairs the file. */
export function flipByte(path: string, offset: number): void {
  const descriptor = openSync(path, "r+");
  const byte = Buffer.alloc(1);
  readSync(descriptor, byte, 0, 1, offset);
  writeSync(descriptor, Buffer.of(byte[0]! ^ 0xff), 0, 1, offset);
  closeSync(descriptor);
}

/** Leaves the server stopped, with all that it has confirmed in table files. A start makes tables of the journal. */
export async function stopWithAllInTables(server: Server): Promise<void> {
  await server.restart();
  await server.stop();
}

/** Whether any file under `folder` holds `text`. Files may come and go meanwhile. */
export function isInFolder(folder: string, text: string): boolean {
  return spawnSync("grep", ["--recursive", "--quiet", "--fixed-strings", text, folder]).status !== 1;
}

/** A table has either the messages' and events' content, or the index: all other records. */
export type Space = "bodies" | "index";

/** The newest table of that space that holds `text`, and where it first does. */
export function findInTables(server: Server, text: string, space: Space = "bodies"): { path: string; offset: number } {
  const places = tablesOf(server).flatMap((path) => {
    const bytes = readFileSync(path);
    // A table's properties have the name of its column family.
    const itsSpace = bytes.includes("bodies") ? "bodies" : "index";
    return itsSpace === space && bytes.includes(text) ? [{ path, offset: bytes.indexOf(text) }] : [];
  });
  expect(places, `tables with "${text}"`).not.toEqual([]);
  return places.at(-1)!;
}

/**
 * Damages the stored block that holds `text`, with a restart. What else was sent since the start before may share
 * that block. Gives the path of the table file and the offset of the flipped byte.
 */
export async function damageText(server: Server, text: string, space?: Space) {
  await stopWithAllInTables(server);
  const place = findInTables(server, text, space);
  flipByte(place.path, place.offset);
  await server.restart();
  return place;
}

/** A server for the running test, on which message 1 from `sender` to `recipient` is damaged, and nothing else. */
export async function sceneWithDamagedMessage(options?: SceneOptions) {
  const scene = await ownScene(options);
  const [sender, recipient] = scene.users("sender", "recipient");
  await sender.send(recipient.chat, "this will be damaged");
  return { scene, sender, recipient, ...(await damageText(scene.server, "this will be damaged")) };
}
