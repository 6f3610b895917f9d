import type { Cluster, Voice } from "../views/findings.ts";
import { type Child, h, lines } from "./dom.ts";
import { badge, code, quiet, quote } from "./parts.ts";

const voiceOf = ({ reviewer, claim, evidence, suggestion, preexisting }: Voice, headline: string): Child =>
  h(
    "div",
    { class: "voice" },
    quiet(preexisting ? `${reviewer}, who holds it preexisting` : reviewer),
    quote(claim === headline ? undefined : claim),
    quote(evidence),
    suggestion && [quiet("suggests"), quote(suggestion)],
  );

export function findingCard(finding: Cluster): Child {
  const { severity, state, path, claim, blocks, waived, disputed, voices } = finding;
  const tone = blocks ? "failed" : state === "fixed" ? "passed" : "waiting";
  return h(
    "div",
    { class: `finding ${tone}` },
    h(
      "p",
      { class: "about" },
      badge(blocks ? `${severity}, blocks` : severity, tone),
      state === "fixed" && badge("fixed", tone),
      waived && badge("waived", tone),
      disputed && badge("disputed", "waiting"),
      code(finding.lines ? `${path}:${finding.lines}` : path),
    ),
    h("p", { class: "claim" }, lines(claim)),
    voices.map((voice) => voiceOf(voice, claim)),
  );
}
