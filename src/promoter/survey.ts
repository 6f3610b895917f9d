import { isDeepStrictEqual } from "node:util";
import type { Oid } from "../change/types.ts";
import type { Authority, Sighting } from "../decide/facts.ts";
import type { Fetched } from "../git/fetch.ts";
import type { Draft } from "../journal/entries.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { sourceIn } from "../ledger/sight.ts";
import type { Policy } from "../policy/schema.ts";
import { doubtOf, type Inspector, lostAmong } from "./inspector.ts";

/** Once the change beneath a stack has landed, even the same sighting is news: the base is still not on the target. */
const isNews = ({ dossier }: RequestFile, sighting: Sighting): boolean =>
  dossier.parent?.landed || !isDeepStrictEqual(JSON.parse(JSON.stringify(sighting)), dossier.sighting);

/** The promoter tells the API what it saw through the journal, and only when that is news. */
export function newsOf(sightings: Iterable<[RequestFile, Sighting]>): Draft[] {
  return [...sightings]
    .filter(([file, sighting]) => isNews(file, sighting))
    .map(([file, sighting]) => ({ kind: "sighting", ...file.revision, sighting }));
}

interface Survey {
  authority: Authority;
  fetched: Fetched;
  files: RequestFile[];
  /** Those that are about to land. Their artifacts are hashed again. */
  landing: ReadonlySet<RequestFile>;
}

/** What a fresh fetch, and a fresh look at their records, say of these requests. */
export async function survey(
  ledger: Ledger,
  inspector: Inspector,
  { authority, fetched, files, landing }: Survey,
): Promise<Map<RequestFile, Sighting>> {
  const sources = await Promise.all(
    files.map(async ({ dossier: { proposal } }) => {
      const { source, invalid } = sourceIn(fetched, proposal.payload);
      const isHeld = source === proposal.payload.candidate_commit && invalid === undefined;
      return { source, invalid: isHeld ? await inspector.study(proposal) : invalid };
    }),
  );
  const placings = await inspector.place(files, authority.policy, fetched.tip);

  const sight = async (file: RequestFile, i: number): Promise<[RequestFile, Sighting]> => {
    const { sighting: last, evidence } = file.dossier;
    const lost = landing.has(file) || last.lost ? await lostAmong(ledger, evidence) : [];
    const { position, owners } = placings.get(file) ?? last;
    const sighting: Sighting = { source: null, ...sources[i], position, owners, lost: lost.length ? lost : undefined };
    const studied = inspector.studied(file);
    if (!studied || !(last.doubt || file.under(authority).ready)) return [file, sighting];
    const doubt = doubtOf(file, authority, sighting, await inspector.judge(file, studied, authority, sighting));
    return [file, doubt ? { ...sighting, doubt } : sighting];
  };
  return new Map(await Promise.all(files.map(sight)));
}

/** What a move of the target to `tip` changes for the requests that stay open. */
export async function newsAfter(
  inspector: Inspector,
  policy: Policy,
  tip: Oid,
  files: RequestFile[],
): Promise<Draft[]> {
  const placings = await inspector.place(files, policy, tip);
  return newsOf([...placings].map(([file, placing]) => [file, { ...file.dossier.sighting, ...placing }]));
}
