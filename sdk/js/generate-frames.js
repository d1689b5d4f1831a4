// Generates src/frames.generated.ts from docs/api. The result is committed, so that building the SDK needs no generator.
// test/frames.test.ts fails when it is stale.

import { compile } from "json-schema-to-typescript";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { format, resolveConfig } from "prettier";
import { parse } from "yaml";

const API_FOLDER = new URL("../../docs/api/", import.meta.url);
export const OUTPUT = new URL("src/frames.generated.ts", import.meta.url);

const BANNER = `// Generated from docs/api by \`npm run generate -w sdk/js\`. Do not edit.

import type { JsonObject } from "./json.js";`;

/** Definitions for which the SDK has a type of its own. The server also takes a number as a `Name`. */
const OVERRIDES = { Data: { tsType: "JsonObject" }, Name: { type: "string" } };

/** The files of docs/api, by name. */
export function readApi() {
  const names = readdirSync(API_FOLDER).filter((name) => name.endsWith(".yaml"));
  const read = (name) => parse(readFileSync(new URL(name, API_FOLDER), "utf8"), { maxAliasCount: -1 });
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

const mapValues = (object, change) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value)]));

const objectOf = (properties) => ({ type: "object", required: Object.keys(properties), properties });

/** Resolves the references between the files, and narrows the schemas to what the SDK sends and receives. */
class Schemas {
  #files;
  #definitions = new Map();

  constructor(files) {
    this.#files = files;
  }

  /** The definition that `ref`, written in `file`, points to. One with a `title` becomes a named type. */
  resolve(ref, file) {
    const [target, name] = ref.split("#/$defs/");
    const home = target || file;
    const key = `${home} ${name}`;
    if (!this.#definitions.has(key)) {
      const schema = OVERRIDES[name] ?? this.#narrow(this.#files[home].$defs[name], home);
      const isNamed = schema.properties || schema.allOf || schema.oneOf || schema.anyOf || schema.enum;
      this.#definitions.set(key, isNamed ? { ...schema, title: name } : { ...schema, description: undefined });
    }
    return this.#definitions.get(key);
  }

  #narrow({ $ref, description, ...schema }, file) {
    const narrow = (inner) => this.#narrow(inner, file);
    const described = (inner) => (description && !inner.title ? { ...inner, description } : inner);
    if ($ref) return described(this.resolve($ref, file));

    // The server takes `null` as leaving a field out. The SDK leaves it out.
    if (Array.isArray(schema.type)) schema.type = schema.type.find((type) => type !== "null");
    for (const keyword of ["allOf", "anyOf", "oneOf"]) {
      schema[keyword] &&= schema[keyword].filter(({ type }) => type !== "null").map(narrow);
    }
    if (schema.anyOf?.length === 1) return described(schema.anyOf[0]);

    schema.items &&= narrow(schema.items);
    schema.properties &&= mapValues(schema.properties, narrow);
    if (typeof schema.additionalProperties === "object") {
      schema.additionalProperties = narrow(schema.additionalProperties);
    }
    // Only HTTP lets a request leave out its `type`.
    if (schema.properties?.type?.const) schema.required = [...new Set(["type", ...(schema.required ?? [])])];
    return described(schema);
  }
}

/** Each request that a WebSocket takes, by type, with the `ok` that its HTTP route names. */
function requestsIn(files, schemas) {
  const schemaOf = ({ content }) => schemas.resolve(content["application/json"].schema.$ref);
  const refs = files["frames.yaml"].$defs.ClientFrame.oneOf.map(({ $ref }) => $ref);
  return refs
    .filter((ref) => ref.startsWith("requests.yaml"))
    .map((ref) => {
      const request = schemas.resolve(ref);
      const type = request.properties.type.const;
      const ok = schemaOf(files["openapi.yaml"].paths[`/v1/${type}`].post.responses[200]);
      return { type, request, ok };
    });
}

/** The source of the generated file. */
export async function generateFrames(files = readApi()) {
  const schemas = new Schemas(files);
  const requests = requestsIn(files, schemas);
  const writes = requests.filter(({ ok }) => (ok.allOf?.[0] ?? ok).title === "WriteOk");
  // The SDK picks each query's `id`. That rules out `trace`, whose `id` names a message.
  const queries = requests.filter(({ request }) => !request.required.includes("id"));

  const byType = (list, valueOf) => Object.fromEntries(list.map((item) => [item.type, valueOf(item)]));
  const exchanges = (list) => objectOf(byType(list, ({ request, ok }) => objectOf({ request, ok })));
  const root = objectOf({
    writes: exchanges(writes),
    queries: exchanges(queries),
    client: schemas.resolve("frames.yaml#/$defs/ClientFrame"),
    server: schemas.resolve("frames.yaml#/$defs/ServerFrame"),
  });
  const appsFields = ({ request }) => request.required.filter((name) => name !== "type" && name !== "id");
  const bannerComment = `${BANNER}

    /** For each type of write, and below of query, the fields that an app must give. */
    export const WRITE_FIELDS = {\n${JSON.stringify(byType(writes, appsFields)).slice(1)};
    export const QUERY_FIELDS = {\n${JSON.stringify(byType(queries, appsFields)).slice(1)};`;
  const source = await compile(root, "Protocol", { bannerComment, additionalProperties: false, format: false });
  const withShortComments = source.replace(/\/\*\*\n \* (.*)\n \*\//g, "/** $1 */");
  const filepath = fileURLToPath(OUTPUT);
  return format(withShortComments, { ...(await resolveConfig(filepath)), filepath });
}

if (process.argv[1] === fileURLToPath(import.meta.url)) writeFileSync(OUTPUT, await generateFrames());
