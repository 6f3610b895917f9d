import { GateError } from "../errors.ts";
import type { Change, Measure, Shape } from "./types.ts";

const measureOnly = ({ content, added, removed }: Measure): Measure => ({ content, added, removed });

/** The facts that came from blobs: those of `files`, then those of `interim`. */
export const measuresOf = ({ files, interim }: Change): Measure[] => [...files, ...interim].map(measureOnly);

/** The reverse of `measuresOf`. A measure can add nothing but its own three facts to an edit. */
export function withMeasures(shape: Shape, measures: Measure[]): Change {
  const edits = [...shape.files, ...shape.interim];
  if (measures.length !== edits.length) {
    throw new GateError(
      "not_verified",
      `Commit ${shape.candidate} makes ${edits.length} edits, but ${measures.length} were measured.`,
      "The measures belong to another change. Do not rely on the record that holds them.",
    );
  }
  const measured = edits.map((edit, index) => ({ ...edit, ...measureOnly(measures[index] as Measure) }));
  return { ...shape, files: measured.slice(0, shape.files.length), interim: measured.slice(shape.files.length) };
}
