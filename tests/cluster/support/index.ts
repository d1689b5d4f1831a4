export * from "../../harness/index.js";
export * from "../../server/support/values.js";
export * from "./cluster.js";
export * from "./crowd.js";
export * from "./database-proxy.js";
export * from "./services.js";
