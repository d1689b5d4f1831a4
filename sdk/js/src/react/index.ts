"use client";

/** The entry point `bida/react`. */

export { BidaProvider, type BidaProviderProps } from "./provider.js";
export * from "./hooks.js";
