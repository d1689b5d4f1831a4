import { describe } from "vitest";
import { MIB } from "../support/index.js";
import { inFolder } from "./homes.js";
import { casesOfBytes, casesOfRules, fileScene } from "./index.js";
import { loadCases } from "./load-cases.js";

const scene = fileScene(inFolder);

casesOfBytes(scene, inFolder);
casesOfRules(scene, inFolder);
describe("under load", () => loadCases(inFolder, 1024 * MIB));
