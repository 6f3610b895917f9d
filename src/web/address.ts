/** All that a reader has chosen is in the fragment, so Back, reload and a shared link all work. */

export type Query = Record<string, string | number | null | undefined>;

export interface Address {
  page: string;
  query: Partial<Record<string, string>>;
}

export const queryString = (query: Query): string =>
  String(new URLSearchParams(Object.entries(query).flatMap(([key, value]) => (value ? [[key, String(value)]] : []))));

export const hrefOf = (page: string, query: Query = {}): string => `#/${page}?${queryString(query)}`.replace(/\?$/, "");

export function currentAddress(): Address {
  const [, page = "", query = ""] = /^#\/(\w*)\??(.*)/.exec(location.hash) ?? [];
  return { page: page || "inbox", query: Object.fromEntries(new URLSearchParams(query)) };
}
