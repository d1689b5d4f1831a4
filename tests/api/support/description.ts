import { Ajv2020, type ValidateFunction } from "ajv/dist/2020.js";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { REPO_ROOT } from "../../harness/index.js";

export const API_DIR = join(REPO_ROOT, "docs/api");
const OPEN_ENUM = "x-extensible-enum";
const OPENAPI_KEYS = ["openapi", "info", "servers", "security", "paths", "webhooks", "components"];
const FORMATS = { int64: true, "date-time": /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?Z$/ } as const;

/** A place in the description, such as `common.yaml#/$defs/Cursor`. */
export type Ref = string;
export type Files = Record<string, any>;

/** The files of docs/api, with every YAML alias as a copy of its own. */
export function readFiles(): Files {
  const names = readdirSync(API_DIR).filter((name) => name.endsWith(".yaml"));
  const read = (name: string) => parse(readFileSync(join(API_DIR, name), "utf8"), { maxAliasCount: -1 });
  return JSON.parse(JSON.stringify(Object.fromEntries(names.map((name) => [name, read(name)]))));
}

export const below = (ref: Ref, ...keys: (string | number)[]): Ref =>
  [ref, ...keys.map((key) => String(key).replaceAll("/", "~1"))].join("/");

/** A copy in which objects have no fields but the described ones, and lists of codes are complete. */
function closed(node: any): any {
  if (Array.isArray(node)) return node.map(closed);
  if (node === null || typeof node !== "object") return node;
  const copy = Object.fromEntries<any>(Object.entries(node).map(([key, value]) => [key, closed(value)]));
  if (copy[OPEN_ENUM]) copy.enum = copy[OPEN_ENUM];
  for (const inner of [...Object.values<any>(copy.properties ?? {}), copy.items]) {
    if (inner) inner.unevaluatedProperties = false;
  }
  return copy;
}

/** Returns a function that says what is wrong with a value, if anything. */
function validator(files: Files, rootRules: object) {
  const keywords = [OPEN_ENUM, ...OPENAPI_KEYS];
  const ajv = new Ajv2020({
    keywords,
    formats: FORMATS,
    strictTypes: false,
    inlineRefs: false,
    code: { optimize: false },
  });
  for (const [name, file] of Object.entries(files)) ajv.addSchema(file, name);
  const compiled = new Map<Ref, ValidateFunction>();
  return (ref: Ref, value: unknown): string | undefined => {
    if (!compiled.has(ref)) compiled.set(ref, ajv.compile({ $ref: ref, ...rootRules }));
    const validate = compiled.get(ref)!;
    if (validate(value)) return undefined;
    const { instancePath, message, params } = validate.errors!.at(-1)!;
    return `${instancePath} ${message} ${JSON.stringify(params)}`;
  };
}

/** The OpenAPI document and the schemas. A "part" of them is one field, or one value in a field's list of codes. */
export class Description {
  /** Validates by the schemas as they are published. */
  readonly fault: ReturnType<typeof validator>;
  /** Also refuses fields and codes that they do not name. */
  readonly strictFault: ReturnType<typeof validator>;

  constructor(readonly files: Files = readFiles()) {
    this.fault = validator(files, {});
    this.strictFault = validator(closed(files), { unevaluatedProperties: false });
  }

  at(ref: Ref): any {
    const [file, pointer] = ref.split("#");
    const keys = pointer.split("/").slice(1);
    return keys.reduce((node, key) => node?.[key.replaceAll("~1", "/")], this.files[file]);
  }

  /** Where the `$ref` at that place leads, or the place itself if it has none. */
  follow(ref: Ref): Ref {
    const target: string = this.at(ref).$ref ?? ref;
    return target.startsWith("#") ? ref.split("#")[0] + target : target;
  }

  /** Every part that a value of that schema can have. */
  parts(ref: Ref): string[] {
    const schema = this.at(ref);
    const fields = Object.keys(schema.properties ?? {}).map((name) => below(ref, "properties", name));
    const inner = [...this.branches(ref), ...fields, ...(schema.items ? [below(ref, "items")] : [])];
    const codes = (schema.enum ?? schema[OPEN_ENUM] ?? []).map((code: string) => `${ref} = ${code}`);
    return [...fields, ...codes, ...inner.flatMap((place) => this.parts(place))];
  }

  /** The parts that this valid value has. */
  partsIn(ref: Ref, value: any): string[] {
    const schema = this.at(ref);
    const branches = this.branches(ref).filter((branch) => !this.fault(branch, value));
    const names = Object.keys(schema.properties ?? {}).filter((name) => name in value);
    const fields = names.map((name) => below(ref, "properties", name));
    return [
      ...(schema.enum || schema[OPEN_ENUM] ? [`${ref} = ${value}`] : []),
      ...branches.flatMap((branch) => this.partsIn(branch, value)),
      ...fields.flatMap((field, index) => [field, ...this.partsIn(field, value[names[index]])]),
      ...(schema.items ? value.flatMap((item: unknown) => this.partsIn(below(ref, "items"), item)) : []),
    ];
  }

  /** The schemas that apply, or may apply, to the same value as this one. */
  private branches(ref: Ref): Ref[] {
    const schema = this.at(ref);
    const listed = ["allOf", "anyOf", "oneOf"].flatMap((key) =>
      (schema[key] ?? []).map((_: unknown, index: number) => below(ref, key, index)),
    );
    return schema.$ref ? [this.follow(ref), ...listed] : listed;
  }
}
