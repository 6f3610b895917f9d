import { distance } from "fastest-levenshtein";

/** The valid word that a misspelt one most resembles. */
export function nearest(word: string, valid: readonly string[]): string | undefined {
  const typed = word.slice(0, 100).normalize("NFKC").toLowerCase();
  const scored = valid.map((candidate) => {
    const other = candidate.toLowerCase();
    // As a share of the length, or a short word would be nearest to everything.
    return { candidate, score: distance(typed, other) / Math.max(typed.length, other.length) };
  });
  return scored.sort((a, b) => a.score - b.score)[0]?.candidate;
}
