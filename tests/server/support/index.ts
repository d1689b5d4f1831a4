export * from "../../harness/index.js";
export * from "./communities.js";
export * from "./damage.js";
export * from "./large-group.js";
export * from "./scene.js";
export * from "./search.js";
export * from "./user.js";
export * from "./values.js";
