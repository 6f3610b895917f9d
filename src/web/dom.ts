import { spelledOut } from "../change/visible.ts";

/** The only way by which text reaches the page: as text nodes, with all that could not be seen spelt out. */

export type Child = Node | string | false | null | undefined | Child[];
type Attributes = Record<string, string | number | boolean | undefined>;

/** `spelledOut` also spells text that imitates these, so each match is a run of its own markers. */
const MARKERS = /((?:<(?:U\+[0-9A-F]+|0x[0-9A-F]+|CR)>)+)/;
/** Text with more pieces than this is highlighted whole, so that none can swell the page to millions of elements. */
const MOST_PIECES = 15;

function marked(text: string): Node {
  const mark = document.createElement("mark");
  mark.textContent = text;
  return mark;
}

function highlighted(spelt: string): Node[] {
  const pieces = spelt.split(MARKERS, MOST_PIECES + 1);
  if (pieces.length > MOST_PIECES) return [marked(spelt)];
  return pieces.map((piece, i) => (i % 2 ? marked(piece) : new Text(piece)));
}

function add(parent: Element, child: Child): void {
  if (Array.isArray(child)) for (const each of child) add(parent, each);
  else if (child) parent.append(...(typeof child === "string" ? highlighted(spelledOut(child)) : [child]));
}

function fill<E extends Element>(element: E, attributes: Attributes, children: Child[]): E {
  for (const [name, value] of Object.entries(attributes))
    if (value !== undefined && value !== false) element.setAttribute(name, spelledOut(String(value)));
  add(element, children);
  return element;
}

export const h = (tag: keyof HTMLElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): HTMLElement =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag: keyof SVGElementTagNameMap, attributes: Attributes = {}, ...children: Child[]): SVGElement =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Text in which a line break is meant. */
export const lines = (text: string): Child => highlighted(text.split(/\r?\n/).map(spelledOut).join("\n"));

const isAlike = (a: Node, b: Node): boolean =>
  a instanceof Element && b instanceof Element && a.tagName === b.tagName && a.className === b.className;

/** Makes `shown` like `wanted`, keeping the nodes that it can, so that a refresh takes away no focus or selection. */
export function update(shown: Element, wanted: Element): void {
  for (const name of new Set([...shown.getAttributeNames(), ...wanted.getAttributeNames()])) {
    const value = wanted.getAttribute(name);
    // Whether a disclosure is open is the reader's to say.
    if (name === "open" || value === shown.getAttribute(name)) continue;
    if (value === null) shown.removeAttribute(name);
    else shown.setAttribute(name, value);
  }
  const [olds, news] = [[...shown.childNodes], [...wanted.childNodes]];
  for (const extra of olds.slice(news.length)) extra.remove();
  for (const [i, node] of news.entries()) {
    const old = olds[i];
    if (!old) shown.append(node);
    else if (old.isEqualNode(node)) continue;
    else if (isAlike(old, node)) update(old as Element, node as Element);
    else old.replaceWith(node);
  }
}
