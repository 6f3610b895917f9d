/** Small pieces of wording that reasons and reports share. */

export const short = (id: string): string => id.slice(0, 12);

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** "a, b, c and 12 more" */
export function some(items: Iterable<string>, most = 3): string {
  const all = [...items];
  return all.length > most ? `${all.slice(0, most).join(", ")} and ${all.length - most} more` : all.join(", ");
}
