// Reads every line that React Native can reach, which no run does, for built-ins that Hermes or React Native lack.

import { buildSync } from "esbuild";
import { writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import ts from "typescript";
import { expect, test } from "vitest";
import { scratchFile } from "./support/clients.js";

const SRC = fileURLToPath(new URL("../src", import.meta.url));

/** Hermes has the libraries up to ES2019, but for the parts in UNRELIABLE. */
const OLD_LIBRARY = /^lib\.(es5|es201[5-9])\./;
const UNRELIABLE = /Intl|[lL]ocale|\.(species|asyncIterator)$|^(eval|SharedArrayBuffer|Atomics)$/;

/** Every other built-in that the SDK may use. Before you add one, find it in Hermes or in React Native's setup. */
const AVAILABLE = new Set([
  // In Hermes. WeakRef needs the New Architecture.
  ...["Array.at", "ReadonlyArray.at", "Array.findLast", "Array.findLastIndex", "String.replaceAll"],
  ...["ObjectConstructor.hasOwn", "PromiseConstructor.allSettled", "WeakRef", "WeakRef.deref"],
  ...["TextEncoder", "TextEncoder.encode", "atob", "btoa"],
  // From React Native.
  ...["setTimeout", "clearTimeout", "setInterval", "clearInterval", "queueMicrotask", "console", "Console.error"],
  ...["performance", "Performance.now", "MessageEvent.data"],
  ...["WebSocket", "WebSocket.send", "WebSocket.close", "WebSocket.onopen=", "WebSocket.onmessage="],
  "WebSocket.onclose=",
  ...["fetch", "Response.ok", "Response.status", "Response.headers", "Headers.get"],
  ...["Body.text", "Body.arrayBuffer", "Body.bodyUsed", "Blob.size", "Blob.type", "Blob.slice", "File.name"],
  ...["AbortController", "AbortController.signal", "AbortController.abort", "AbortSignal.aborted"],
  ...["AbortSignal.addEventListener", "AbortSignal.removeEventListener"],
  // React Native lacks these, and the SDK then does without them.
  ...["AbortSignal.reason", "Body.body", "ReadableStream.getReader", "ReadableStreamDefaultReader.read"],
  "ReadableStreamReadValueResult.value",
  // React Native's Blob cannot be read or made of bytes. A call that needs that rejects with `unsupported`.
  ...["Blob", "Blob.arrayBuffer", "createObjectURL", "revokeObjectURL"],
  // React Native's own URL has no `host` or `pathname` for ws://. Only Expo's default storage needs them, and Expo
  // installs a complete URL.
  ...["URL", "URL.href", "URL.host", "URL.pathname"],
  // `bida/expo` brings its own, and without one `Bida.open` says what is missing.
  ...["crypto", "Crypto.getRandomValues"],
  // A stream's source is looked up under Babel's name where this symbol is missing.
  "SymbolConstructor.asyncIterator",
]);

/** These run only for a storage that tabs share, and where a platform has no wake-ups of its own. */
const BROWSER_ONLY = /\/(tabs\/[\w-]+|view\/wake-ups)\.ts$/;

function filesReachedFrom(...entryPoints: string[]): string[] {
  const options = { bundle: true, write: false, metafile: true, packages: "external", outdir: "unused" } as const;
  return Object.keys(buildSync({ entryPoints, ...options }).metafile.inputs).map((file) => resolve(file));
}

/** As `Interface.member` or a global's name, with `=` if it is assigned to. Undefined if every Hermes has it. */
function builtInAt(node: ts.Identifier, program: ts.Program, checker: ts.TypeChecker): string | undefined {
  const { parent } = node;
  const isDestructured = ts.isBindingElement(parent) && ts.isObjectBindingPattern(parent.parent);
  const symbol = isDestructured
    ? checker.getTypeAtLocation(parent.parent).getProperty(node.text)
    : checker.getSymbolAtLocation(node);
  const declarations = symbol?.declarations ?? [];
  const inLibrary = declarations.filter((found) => program.isSourceFileDefaultLibrary(found.getSourceFile()));
  if (!inLibrary.length) return;
  const owner = inLibrary[0].parent;
  const name = ts.isInterfaceDeclaration(owner) ? `${owner.name.text}.${node.text}` : node.text;
  const isOld = inLibrary.some((found) => OLD_LIBRARY.test(basename(found.getSourceFile().fileName)));
  if (isOld && !UNRELIABLE.test(name)) return;
  const use = parent.parent;
  const isAssigned =
    ts.isBinaryExpression(use) && use.left === parent && use.operatorToken.kind === ts.SyntaxKind.EqualsToken;
  return isAssigned && ts.isPropertyAccessExpression(parent) && parent.name === node ? `${name}=` : name;
}

function featureAt(node: ts.Node, program: ts.Program, checker: ts.TypeChecker): string | undefined {
  if (ts.isIdentifier(node)) return builtInAt(node, program, checker);
  if (ts.isForOfStatement(node) && node.awaitModifier) return "for await";
  if (ts.isRegularExpressionLiteral(node) && /\/\w*[dv]\w*$/.test(node.text)) return "a new regex flag";
  // Babel rewrites the newer syntax of a regex only in a literal.
  if (ts.isNewExpression(node) && node.expression.getText() === "RegExp") return "new RegExp";
  return undefined;
}

function missingFeatures(files: string[]): string[] {
  const options = { target: ts.ScriptTarget.ESNext, module: ts.ModuleKind.Preserve, strict: true, types: [] };
  const program = ts.createProgram([...files, join(SRC, "expo/native-modules.d.ts")], options);
  const checker = program.getTypeChecker();
  const missing = new Set<string>();
  function visit(node: ts.Node): void {
    if (ts.isPartOfTypeNode(node) || ts.isInterfaceDeclaration(node) || ts.isTypeAliasDeclaration(node)) return;
    const feature = featureAt(node, program, checker);
    if (feature && !AVAILABLE.has(feature)) missing.add(`${basename(node.getSourceFile().fileName)}: ${feature}`);
    ts.forEachChild(node, visit);
  }
  for (const file of files) visit(program.getSourceFile(file)!);
  return [...missing];
}

test("the code that runs in React Native uses only what Hermes and React Native have", () => {
  const entryPoints = ["expo/index.ts", "expo/react-native.ts", "react/index.ts"].map((file) => join(SRC, file));
  const files = filesReachedFrom(...entryPoints).filter((file) => !BROWSER_ONLY.test(file));
  expect(files).toContain(join(SRC, "engine/engine.ts"));
  expect(missingFeatures(files)).toEqual([]);
});

test("that check finds what they lack", () => {
  const lines = {
    "Array.toSorted": "[1].toSorted();",
    "String.toWellFormed": '"".toWellFormed();',
    "String.localeCompare": '"".localeCompare("");',
    structuredClone: "globalThis.structuredClone(1);",
    FinalizationRegistry: "new FinalizationRegistry(() => {});",
    TextDecoder: "const { TextDecoder } = globalThis;",
    Intl: "Intl;",
    addEventListener: 'addEventListener("online", () => {});',
    "URL.pathname=": 'new URL("").pathname = "";',
    "new RegExp": 'new RegExp("");',
    "a new regex flag": "/a/v;",
    "for await": "for await (const item of []);",
  };
  const file = join(dirname(scratchFile()), "app.ts");
  writeFileSync(file, `export {};\n${Object.values(lines).join("\n")}`);
  expect(missingFeatures([file])).toEqual(Object.keys(lines).map((feature) => `app.ts: ${feature}`));
});
