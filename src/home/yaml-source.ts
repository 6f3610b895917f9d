import {
  type Alias,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  type Node,
  parseDocument,
  visit,
  type YAMLError,
} from "yaml";
import { LIMITS } from "../limits.ts";
import type { Flaw } from "../policy/structure.ts";
import { failure, type Parsed, type Problem } from "./problem.ts";
import { describePath, shown } from "./schema-flaws.ts";

const QUOTE_IT = 'Put the value in quotes, as in "@security" or "*.md".';

/** The text of a YAML or JSON file, with the place of everything in it. */
export class YamlSource {
  readonly #file: string;
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #document: Document;
  readonly #anchored = new Map<Alias, Node>();
  readonly #problem: Problem | undefined;

  constructor(file: string, text: string) {
    this.#file = file;
    this.#text = text.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
    // The core schema leaves dates, yes and no as text. The library's own search for repeated keys is quadratic.
    this.#document = parseDocument(this.#text, {
      schema: "core",
      resolveKnownTags: false,
      stringKeys: true,
      uniqueKeys: false,
      prettyErrors: false,
      lineCounter: this.#lines,
    });
    // Errors after the first mostly follow from it.
    const [error] = [...this.#document.errors, ...this.#document.warnings];
    this.#problem = error ? this.#explain(error) : this.#inspect();
  }

  data(): Parsed<unknown> {
    if (this.#text.includes("\0")) return failure(this.#at(0, "the file is not UTF-8 text", "Save it as UTF-8."));
    if (this.#problem) return failure(this.#problem);
    try {
      // However aliases repeat each other, the data stays within a few times the largest file.
      const maxAliasCount = Math.max(100, (16 * LIMITS.configFileBytes) / this.#text.length);
      const value: unknown = this.#document.toJS({ maxAliasCount });
      return value === null
        ? failure(this.#at(0, "the file is empty", "Fill it in, or delete it."))
        : { ok: true, value };
    } catch {
      return failure(this.#at(0, "its aliases expand to too much data", "Write the values out, with fewer aliases."));
    }
  }

  /** Makes a number or a boolean the text that was typed for it. */
  keepAsTyped(path: PropertyKey[]): void {
    const { node } = this.#find(path);
    if (isScalar(node) && node.value !== null) node.value = node.source;
  }

  locate(flaws: Flaw[]): Problem[] {
    const problems = flaws.map(({ path, message, remedy }) =>
      this.#at(this.#find(path).offset, path.length > 0 ? `${describePath(path)}: ${message}` : message, remedy),
    );
    return problems.sort((a, b) => (a.line ?? 0) - (b.line ?? 0));
  }

  /** The node at a path, and where it or its key is written. If it is absent, the place is its nearest parent's. */
  #find(path: PropertyKey[]): { node: unknown; offset: number } {
    let node: unknown = this.#document.contents;
    let offset = startOf(node) ?? 0;
    for (const step of path) {
      const pair = isMap(node) ? node.items.find(({ key }) => isScalar(key) && key.value === step) : undefined;
      node = isSeq(node) ? node.items[Number(step)] : pair?.value;
      offset = startOf(pair?.key ?? node) ?? offset;
      if (isAlias(node)) node = this.#anchored.get(node);
    }
    return { node, offset };
  }

  /** Finds what parses, but would be misread. */
  #inspect(): Problem | undefined {
    const anchors = new Map<string, Node>();
    let problem: Problem | undefined;
    const refuse = (node: unknown, message: string, remedy: string) => {
      problem = this.#at(startOf(node) ?? 0, message, remedy);
      return visit.BREAK;
    };
    visit(this.#document, {
      Node: (_, node, parents) => {
        if (parents.length > LIMITS.nesting) return refuse(node, "values are nested too deeply", "Flatten them.");
        if (isAlias(node)) {
          const target = anchors.get(node.source);
          if (!target) return refuse(node, "YAML reads a value that starts with * as an alias", QUOTE_IT);
          if (parents.includes(target)) return refuse(node, "this alias holds itself", "Write the value out.");
          this.#anchored.set(node, target);
        } else if (node.anchor) anchors.set(node.anchor, node);
        if (node.tag === "!") return refuse(node, "YAML drops a ! at the start of a value", QUOTE_IT);

        const seen = new Set<string>();
        for (const { key } of isMap(node) ? node.items : []) {
          const name = String(key);
          if (name === "__proto__") return refuse(key, "__proto__ cannot be a key", "Choose another name.");
          if (seen.has(name))
            return refuse(key, `the key ${shown(name)} is given twice`, "Merge the two, or remove one.");
          seen.add(name);
        }
        return undefined;
      },
    });
    return problem;
  }

  #explain({ code, message, pos: [offset] }: YAMLError): Problem {
    const start = this.#text.lastIndexOf("\n", offset - 1) + 1;
    const [line = ""] = this.#text.slice(start).split("\n", 1);
    if (line.startsWith("```")) return this.#at(offset, "this is a Markdown code fence", "Remove the ``` lines.");
    if (/^\s*\/\//.test(line)) return this.#at(offset, "a comment cannot start with //", "Start it with #.");
    // After a key, one makes the value run on, so that the parser stumbles only lines later.
    const noBreak = line.includes("\u00a0") ? offset : this.#text.slice(0, start).search(/^[\w -]+:\u00a0/m);
    if (noBreak >= 0) return this.#at(noBreak, "the line holds a no-break space", "Type a plain space.");
    const first = this.#text[offset] ?? "";
    if (/[@*!%`]/.test(first)) return this.#at(offset, `in YAML a bare value cannot start with ${first}`, QUOTE_IT);
    if (code === "TAB_AS_INDENT" || /^\t+\w+:/.test(line))
      return this.#at(offset, "YAML cannot be indented with tabs", "Use spaces.");
    if (code === "MULTIPLE_DOCS") return this.#at(offset, "a second document starts here", "Remove the --- line.");
    if (code === "BAD_DQ_ESCAPE") {
      return this.#at(
        offset,
        "in double quotes, a backslash starts an escape",
        "Write / between folders, or else \\\\.",
      );
    }
    // The library's message may go on to quote the text, which may be a secret pasted in the wrong place.
    const summary = message.replace(/(?:: (?!indicator|in )|").*/s, "");
    return this.#at(offset, `not valid YAML or JSON: ${summary}`, "Check indentation, quotes and brackets up to here.");
  }

  #at(offset: number, message: string, remedy: string): Problem {
    return { file: this.#file, line: Math.max(1, this.#lines.linePos(offset).line), message, remedy };
  }
}

const startOf = (node: unknown): number | undefined => (isNode(node) ? node.range?.[0] : undefined);
