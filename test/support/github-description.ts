import { existsSync, readFileSync } from "node:fs";
import Ajv from "ajv";
import addFormats from "ajv-formats";
import { DESCRIPTION } from "../../scripts/fetch-github-description.mjs";

if (!existsSync(DESCRIPTION)) {
  throw new Error(`${DESCRIPTION} is missing. Run: node scripts/fetch-github-description.mjs`);
}

/** OpenAPI 3.0 has a `nullable` of its own, where JSON Schema has a union. */
function asJsonSchema(_, value) {
  if (typeof value?.nullable !== "boolean") return value;
  const { nullable, ...schema } = value;
  return nullable ? { anyOf: [schema, { type: "null" }] } : schema;
}

const { paths, components } = JSON.parse(readFileSync(DESCRIPTION, "utf8"), asJsonSchema);

const resolved = (node) =>
  node?.$ref
    ? resolved(
        node.$ref
          .split("/")
          .slice(2)
          .reduce((parent, key) => parent[key], components),
      )
    : node;

const options = { strict: false, validateSchema: false, logger: false, inlineRefs: false };
const [exact, coercing] = [{}, { coerceTypes: true }].map((more) =>
  addFormats(new Ajv({ ...options, ...more })).addSchema({ components: { schemas: components.schemas } }, "github"),
);
const compiled = new WeakMap();

function flawsIn(schema, value, what, ajv = exact) {
  if (!compiled.has(schema)) {
    compiled.set(schema, ajv.compile(JSON.parse(JSON.stringify(schema).replaceAll('"$ref":"#', '"$ref":"github#'))));
  }
  const validate = compiled.get(schema);
  return validate(value) ? [] : [`${what}: ${ajv.errorsText(validate.errors)}`];
}

/** Most of GitHub's schemas let unknown fields through, and so would hide a misspelt or invented one. */
function undeclaredIn(node, value) {
  const { properties, items } = resolved(node) ?? {};
  if (Array.isArray(value)) return value.flatMap((item) => undeclaredIn(items, item));
  if (!properties || !value) return [];
  return Object.keys(value).flatMap((key) =>
    properties[key] ? undeclaredIn(properties[key], value[key]) : [`undeclared field ${key}`],
  );
}

const BLANKS = {
  integer: 1,
  number: 1,
  boolean: false,
  string: "x",
  uri: "https://github.invalid/",
  "date-time": "2020-01-01T00:00:00Z",
};

/** `value`, with something valid for each required field that it leaves out. */
function filled(node, value) {
  const schema = resolved(node) ?? {};
  const choices = schema.anyOf ?? schema.oneOf;
  if (value === null || (value === undefined && choices?.some(({ type }) => type === "null"))) return null;
  if (schema.allOf) return schema.allOf.reduce((sofar, part) => filled(part, sofar), value);
  if (choices && !schema.properties) return filled(choices[0], value);
  if (schema.type === "array") return (value ?? []).map((item) => filled(schema.items, item));
  if (schema.type !== "object" && !schema.properties) {
    return value ?? schema.enum?.[0] ?? BLANKS[schema.format] ?? BLANKS[schema.type] ?? null;
  }
  const given = Object.keys(value ?? {}).filter((key) => value[key] !== undefined);
  const keys = [...(schema.required ?? []), ...given];
  return Object.fromEntries(keys.map((key) => [key, filled(schema.properties?.[key], value?.[key])]));
}

const jsonOf = (node) => resolved(node)?.content?.["application/json"]?.schema;

/** One operation of GitHub's published description, by its id, such as "pulls/list". */
export function operationOf(id) {
  const [path, method, operation] =
    Object.entries(paths)
      .flatMap(([path, item]) => Object.entries(item).map((entry) => [path, ...entry]))
      .find(([, , { operationId }]) => operationId === id) ?? [];
  if (!operation) throw new Error(`GitHub has no operation ${id}`);
  const pattern = new RegExp(`^${path.replace(/\{(\w+)\}/g, "(?<$1>[^/]+)")}$`);
  const parameters = (operation.parameters ?? []).map(resolved);
  const parameterSchema = {
    type: "object",
    properties: Object.fromEntries(parameters.map(({ name, schema }) => [name, schema])),
    required: parameters.filter(({ required }) => required).map(({ name }) => name),
    additionalProperties: false,
  };
  const bodySchema = jsonOf(operation.requestBody);

  return {
    id,
    success: Number(Object.keys(operation.responses)[0]),

    /** The parameters of a request, if it is for this operation. */
    match(requestMethod, url) {
      const found = requestMethod === method.toUpperCase() && pattern.exec(url.pathname);
      if (!found) return undefined;
      const inPath = Object.entries(found.groups ?? {}).map(([name, value]) => [name, decodeURIComponent(value)]);
      return Object.fromEntries([...url.searchParams, ...inPath]);
    },

    /** As a side effect, numbers among `params` become numbers. */
    requestFlaws: (params, body) => [
      ...flawsIn(parameterSchema, params, "parameters", coercing),
      ...(bodySchema ? [...flawsIn(bodySchema, body ?? {}, "body"), ...undeclaredIn(bodySchema, body)] : []),
      ...(body && !bodySchema ? ["it takes no body"] : []),
    ],

    /** GitHub describes few of its errors for each operation. The rest have the common shape. */
    reply(status, partial) {
      const schema = jsonOf(operation.responses[status]) ?? (status >= 400 && components.schemas["basic-error"]);
      if (!schema) return { flaws: operation.responses[status] ? [] : [`it never answers ${status}`] };
      const body = filled(schema, partial);
      return { body, flaws: flawsIn(schema, body, `reply ${status}`) };
    },
  };
}
