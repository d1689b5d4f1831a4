import { describe } from "vitest";
import { MIB } from "../support/index.js";
import { bucketCases } from "./bucket-cases.js";
import { inBucket, sharedS3 } from "./homes.js";
import { casesOfBytes, fileScene } from "./index.js";
import { loadCases } from "./load-cases.js";

const s3 = sharedS3();
const home = inBucket(s3);

casesOfBytes(fileScene(home), home);
describe("the bucket", () => bucketCases(s3));
describe("under load", () => loadCases(home, 128 * MIB));
