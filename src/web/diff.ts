import { MODE } from "../change/types.ts";
import type { DiffFile, DiffLine } from "../views/diff.ts";
import type { Cluster } from "../views/findings.ts";
import { type Child, h } from "./dom.ts";
import { findingCard } from "./findings.ts";
import { badge, code } from "./parts.ts";

const SIGNS = { context: " ", added: "+", removed: "-" };
const KINDS: Record<string, string> = {
  [MODE.executable]: "executable",
  [MODE.symlink]: "symlink",
  [MODE.submodule]: "submodule",
};

const lineRow = (line: DiffLine): Child =>
  h(
    "div",
    { class: `line ${line.kind}` },
    [line.old, line.new].map((number) => h("span", { class: "number" }, number !== undefined && String(number))),
    h("span", { class: "sign" }, SIGNS[line.kind]),
    h("code", {}, line.text, line.cut && badge("line cut", "waiting"), line.no_newline && badge("no line feed")),
  );

/** Each finding goes under the last of its lines that the diff shows. One that has none there goes first. */
function placed({ hunks }: DiffFile, findings: Cluster[]): Map<DiffLine | undefined, Cluster[]> {
  const [places, shown] = [new Map<DiffLine | undefined, Cluster[]>(), hunks.flat()];
  for (const finding of findings) {
    const [first = 0, last = first] = finding.lines?.split("-").map(Number) ?? [];
    const line = shown.findLast(({ new: number }) => number !== undefined && first <= number && number <= last);
    places.set(line, [...(places.get(line) ?? []), finding]);
  }
  return places;
}

function tagsOf({ old_mode, new_mode, content, interim }: DiffFile): Child {
  const [isNew, isGone] = [old_mode === MODE.absent, new_mode === MODE.absent];
  const kind = KINDS[isGone ? old_mode : new_mode];
  return [
    interim && badge("only in a commit on the way", "waiting"),
    isNew && badge("new"),
    isGone && badge("deleted"),
    !isNew && !isGone && old_mode !== new_mode && badge(`mode ${old_mode} to ${new_mode}`, "waiting"),
    kind && badge(kind, "waiting"),
    content !== "text" && badge(content, "waiting"),
  ];
}

export function fileCard(file: DiffFile, findings: Cluster[]): Child {
  const places = placed(file, findings);
  const counts = [h("span", { class: "passed" }, `+${file.added}`), h("span", { class: "failed" }, `-${file.removed}`)];
  return h(
    "details",
    { class: "file", open: true },
    h("summary", {}, code(file.path), tagsOf(file), h("span", { class: "counts" }, counts)),
    places.get(undefined)?.map(findingCard),
    file.hunks.map((hunk) =>
      h(
        "div",
        { class: "hunk" },
        hunk.map((line) => [lineRow(line), places.get(line)?.map(findingCard)]),
      ),
    ),
    file.cut && h("p", { class: "empty" }, "Too large to show whole here. Read it with: gate show --diff"),
  );
}
