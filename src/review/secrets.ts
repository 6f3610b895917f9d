import { GateError } from "../errors.ts";

/** Blanking out anything shorter would garble findings, paths included. */
const SHORTEST = 8;

const escaped = (text: string): string => JSON.stringify(text).slice(1, -1);

/** How a value comes out of a program that prints it: as it is, in JSON, in JSON within JSON, or plainly encoded. */
function spellingsOf(value: string): string[] {
  const bytes = Buffer.from(value);
  const base64 = bytes.subarray(0, bytes.length - (bytes.length % 3)).toString("base64");
  const texts = [value, value.trim()].flatMap((text) => [text, escaped(text), escaped(escaped(text))]);
  return [...texts, encodeURIComponent(value), bytes.toString("hex"), base64];
}

/** The variables that a reviewer is passed, and the means to keep their values out of all that it leaves behind. */
export class Secrets {
  readonly env: Record<string, string> = {};
  readonly #spellings: [spelling: string, name: string][] = [];

  constructor(names: string[], environment: Record<string, string | undefined>) {
    for (const name of names) {
      const value = environment[name];
      if (!value) {
        const remedy = "Set it, or name the variables that the reviewer does need, with --env or in its settings.";
        throw new GateError("usage", `The reviewer is to be passed ${name}, which is not set.`, remedy);
      }
      if (value.trim().length < SHORTEST) {
        const remedy = "If it is no secret, give it with its value under set, in the reviewer's settings.";
        throw new GateError("usage", `${name} is too short to be kept secret: under ${SHORTEST} characters.`, remedy);
      }
      this.env[name] = value;
      for (const spelling of new Set(spellingsOf(value))) this.#spellings.push([spelling, name]);
    }
    // One value may hold another.
    this.#spellings.sort(([a], [b]) => b.length - a.length);
  }

  redact(text: string): string {
    return this.#spellings.reduce((rest, [spelling, name]) => rest.replaceAll(spelling, `[${name}]`), text);
  }

  /** Undefined for what is not JSON. Each string is redacted once decoded, since an escape could have disguised a value. */
  parse(json: string): unknown {
    try {
      return JSON.parse(json, (_, value) => (typeof value === "string" ? this.redact(value) : value));
    } catch {
      return undefined;
    }
  }
}
