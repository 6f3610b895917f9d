import { getManyValues, none } from "stream-chain/defs.js";
import { jsonParser, type Token } from "stream-json/core/parser.js";
import * as z from "zod";
import { messageOf } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { CUT_OFF, Unreadable } from "./outcome.ts";

const LONGEST_STRING = 1000;
const LONGEST_KEY = 65_536;

type Path = (string | number)[];

/** The members of arrays of `schema` go to `take` one by one, and the arrays are left empty. */
export interface Drain<T> {
  schema: z.ZodType<T>;
  take(member: T, path: Path): void;
}

/** An object or array under construction. */
interface Frame {
  schema: z.core.$ZodType;
  value: Record<string, unknown> | unknown[];
  /** The key or index of the member being read. */
  at: string | number;
}

const unwrapped = (schema: z.core.$ZodType | undefined): z.core.$ZodType | undefined =>
  schema instanceof z.ZodOptional || schema instanceof z.ZodNullable ? unwrapped(schema.unwrap()) : schema;

function memberSchema({ schema, at }: Frame): z.core.$ZodType | undefined {
  if (schema instanceof z.ZodArray) return unwrapped(schema.element);
  return schema instanceof z.ZodObject && Object.hasOwn(schema.shape, at) ? unwrapped(schema.shape[at]) : undefined;
}

/** Builds only those parts of a document that its schema names. */
class Pruner<T> {
  document: unknown;
  readonly #drain: Drain<T>;
  readonly #frames: Frame[] = [];
  /** The schema of the value being read, if it is wanted. */
  #wanted: z.core.$ZodType | undefined;
  #skippedDepth = 0;
  #string = "";

  constructor(schema: z.ZodType, drain: Drain<T>) {
    this.#wanted = schema;
    this.#drain = drain;
  }

  consume(token: Token): void {
    const opens = token.name === "startObject" || token.name === "startArray";
    const closes = token.name === "endObject" || token.name === "endArray";
    if (this.#skippedDepth > 0 || (opens && !this.#wanted)) this.#skippedDepth += Number(opens) - Number(closes);
    else if (closes) this.#add(this.#frames.pop()?.value);
    else if (token.name === "keyValue") this.#moveTo(token.value);
    else if (this.#wanted) this.#read(token, this.#wanted);
  }

  #read(token: Token, schema: z.core.$ZodType): void {
    if (token.name === "startObject") this.#frames.push({ schema, value: {}, at: "" });
    else if (token.name === "startArray") {
      this.#frames.push({ schema, value: [], at: 0 });
      this.#moveTo(0);
    } else if (token.name === "startString") this.#string = "";
    else if (token.name === "stringChunk") this.#string += token.value.slice(0, LONGEST_STRING - this.#string.length);
    // A copy, because a slice would keep its whole chunk of the file in memory.
    else if (token.name === "endString") this.#add(Buffer.from(this.#string).toString());
    else if (token.name === "numberValue") this.#add(Number(token.value));
    else if ("value" in token) this.#add(token.value);
  }

  #moveTo(at: string | number): void {
    const frame = this.#frames.at(-1);
    if (!frame) return;
    frame.at = at;
    this.#wanted = memberSchema(frame);
    if (this.#wanted && typeof at === "string" && Object.hasOwn(frame.value, at)) {
      throw new Unreadable(`is ambiguous: it has ${z.core.toDotPath(this.#path())} twice`);
    }
  }

  #add(value: unknown): void {
    const frame = this.#frames.at(-1);
    if (!frame) this.document = value;
    else if (!Array.isArray(frame.value)) frame.value[frame.at] = value;
    else {
      const { schema, take } = this.#drain;
      if (memberSchema(frame) === schema) take(validate(schema, value, this.#path()), this.#path());
      else frame.value.push(value);
      this.#moveTo(Number(frame.at) + 1);
    }
  }

  #path(): Path {
    return this.#frames.map((frame) => frame.at);
  }
}

/** Well-formed JSON that does not fit its schema. */
export class Misshapen extends Error {}

function validate<T>(schema: z.ZodType<T>, value: unknown, path: Path): T {
  const parsed = schema.safeParse(value);
  if (parsed.success) return parsed.data;
  const [issue] = parsed.error.issues;
  throw new Misshapen(`${z.core.toDotPath([...path, ...(issue?.path ?? [])]) || "the top level"}: ${issue?.message}`);
}

/** Reads and validates a document too large to hold. What `schema` does not name is dropped, and strings are clipped. */
export async function readPruned<D, T>(
  chunks: AsyncIterable<string>,
  schema: z.ZodType<D>,
  drain: Drain<T>,
): Promise<D> {
  const pruner = new Pruner(schema, drain);
  const parse = jsonParser({
    packStrings: false,
    streamKeys: false,
    streamNumbers: false,
    maxDepth: LIMITS.nesting,
    maxPackedLength: LONGEST_KEY,
  }) as (chunk: string | typeof none) => ReturnType<ReturnType<typeof jsonParser>>;

  function tokenize(chunk: string | typeof none): Token[] {
    try {
      const tokens = parse(chunk);
      return tokens === none ? [] : getManyValues(tokens);
    } catch (error) {
      throw new Unreadable(chunk === none ? CUT_OFF : `is not readable JSON: ${messageOf(error)}`);
    }
  }

  for await (const chunk of chunks) for (const token of tokenize(chunk)) pruner.consume(token);
  for (const token of tokenize(none)) pruner.consume(token);
  return validate(schema, pruner.document, []);
}
