import { SaxesParser } from "saxes";
import { LIMITS } from "../limits.ts";
import { CUT_OFF, Unreadable } from "./outcome.ts";

export type Attributes = Record<string, string | undefined>;

export interface ElementVisitor {
  open(name: string, attributes: Attributes): void;
  close(): void;
}

const MOST_ATTRIBUTES = 1000;
const LONGEST_TEXT = 16_384;

/** XML forbids these, but test output is full of them (colour codes), and they cannot change the structure. */
const CONTROL_CHARACTERS = /[^\P{Cc}\0\t\n\r]/gu;

/** Visits a document's elements in bounded memory. Declared entities are never expanded: using one is an error. */
export async function visitElements(chunks: AsyncIterable<string>, visitor: ElementVisitor): Promise<void> {
  // XML 1.1 lets a control character be written as a reference, such as &#27;.
  const parser = new SaxesParser({ defaultXMLVersion: "1.1", forceXMLVersion: true, xmlns: false });
  let depth = 0;
  let attributes = 0;
  parser.on("attribute", () => {
    if (++attributes > MOST_ATTRIBUTES) throw new Unreadable(`has an element of over ${MOST_ATTRIBUTES} attributes`);
  });
  parser.on("opentag", (tag) => {
    if (++depth > LIMITS.nesting) throw new Unreadable(`is nested more than ${LIMITS.nesting} deep`);
    attributes = 0;
    visitor.open(tag.name.slice(tag.name.indexOf(":") + 1), tag.attributes);
  });
  parser.on("closetag", () => {
    depth--;
    visitor.close();
  });
  parser.on("error", (error) => {
    throw new Unreadable(`is not well-formed XML: ${error.message}`);
  });

  for await (const chunk of chunks) {
    parser.write(chunk.replace(CONTROL_CHARACTERS, " "));
    // saxes gathers a whole CDATA section, comment or attribute in this field, and has no option to skip one.
    const gathered: string = Reflect.get(parser, "text");
    if (gathered.length > LONGEST_TEXT) Reflect.set(parser, "text", gathered.slice(0, LONGEST_TEXT));
  }
  parser.on("error", () => {
    throw new Unreadable(CUT_OFF);
  });
  parser.close();
}
