import { describe } from "vitest";
import { accessCases } from "./access-cases.js";
import { amountCases } from "./amount-cases.js";
import { clientCases } from "./client-cases.js";
import { crashCases } from "./crash-cases.js";
import { downloadCases } from "./download-cases.js";
import { erasingCases } from "./erasing-cases.js";
import type { FileScene, Home } from "./homes.js";
import { hookCases } from "./hook-cases.js";
import { linkCases } from "./link-cases.js";
import { refusalCases } from "./refusal-cases.js";
import { resumeCases } from "./resume-cases.js";
import { sendCases } from "./send-cases.js";
import { uploadCases } from "./upload-cases.js";

export const fileScene = (home: Home) => home.sharedScene({ flags: { "--user-profiles": true } });

/** What depends on where the bytes are kept. */
export function casesOfBytes(scene: FileScene, home: Home): void {
  describe("uploading", () => uploadCases(scene));
  describe("resuming", () => resumeCases(scene));
  describe("other clients", () => clientCases(scene));
  describe("downloading", () => downloadCases(scene));
  describe("erasing", () => erasingCases(scene, home));
  describe("crashes", () => crashCases(home));
}

/** What depends on where the rows are kept. */
export function casesOfRules(scene: FileScene, home: Home): void {
  describe("refusals", () => refusalCases(scene));
  describe("sending", () => sendCases(scene));
  describe("access", () => accessCases(scene));
  describe("links", () => linkCases(scene, home));
  describe("the daily amount", () => amountCases(home));
  describe("webhooks and checks", () => hookCases(home));
}
