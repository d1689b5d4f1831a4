import { expect } from "vitest";
import { EXIT, linesOf, type Scene } from "./support.js";
import { withoutTimes } from "./terminal.js";

/** Pipes the lines to `bida chat`. */
export async function script(scene: Scene, user: string, lines: string[], args: string[] = []) {
  const { code, stdout, stderr } = await scene.run(user, ["chat", ...args], lines.join("\n"));
  return { code, stderr, lines: linesOf(withoutTimes(stdout)) };
}

/** The same for a script that must succeed. Returns its output. */
export async function output(scene: Scene, user: string, ...lines: string[]): Promise<string[]> {
  const result = await script(scene, user, lines);
  expect(result).toMatchObject({ code: EXIT.ok, stderr: "" });
  return result.lines;
}
