import { fingerprintOf } from "../change/fingerprint.ts";
import { judgeClaim } from "../decide/claim.ts";
import { admissionOf } from "../decide/evaluate.ts";
import type { Notes } from "../decide/facts.ts";
import { alreadyPromoted, judgeSource } from "../decide/placement.ts";
import { builderOf } from "../decide/standing.ts";
import { GateError } from "../errors.ts";
import { readChange } from "../git/changes.ts";
import { assertNotOverweight } from "../git/fetch.ts";
import { ofKind } from "../journal/entries.ts";
import { register } from "../journal/filing.ts";
import { gatherClaim, gatherDossier, parentLandedSince, promotedAs } from "../ledger/gather.ts";
import { historyOf } from "../ledger/history.ts";
import { place, sourceIn } from "../ledger/sight.ts";
import { invalidPolicy } from "../ledger/situation.ts";
import { LIMITS } from "../limits.ts";
import type { Policy } from "../policy/schema.ts";
import { type Admit, type Arrival, assertAtRest, assertMet, assertOpen, authorityFor } from "./arrival.ts";

async function assertRoom({ ledger, record }: Arrival<"proposal">, builder: string): Promise<void> {
  const open = await ledger.journal.reading().register(register.open(record.payload.repository));
  const most = LIMITS.openRequestsPerBuilder;
  if (open.size < most || ofKind(open.values(), "proposal").filter((p) => p.builder === builder).length < most) return;
  throw new GateError(
    "too_large",
    `${builder} has ${most} open requests, which is the limit.`,
    "Withdraw those that will not land: gate withdraw",
  );
}

/** Fetches the source afresh, and reads the change from git. */
async function look(
  { ledger, record, work }: Arrival<"proposal">,
  policy: Policy,
  builder: string,
): Promise<Notes["proposal"]> {
  const { payload } = record;
  work.contactedRemote = true;
  const fetched = await ledger.mirrors.fetch(payload.repository, policy, [payload]);
  assertNotOverweight(fetched);
  const source = sourceIn(fetched, payload);
  assertMet([judgeSource(payload, source)]);
  const mirror = await ledger.mirrors.of(payload.repository);
  const { change } = await readChange(mirror, payload.base_commit, payload.candidate_commit);
  const [placing = { position: { base: "astray" } }] = await place(mirror, policy, fetched.tip, [change]);
  return { builder, change, fingerprint: fingerprintOf(change.files), sighting: { ...source, ...placing } };
}

/** One look serves every judging, unless the change beneath this one has landed since it began. */
async function notesOn(arrival: Arrival<"proposal">, policy: Policy, builder: string): Promise<Notes["proposal"]> {
  const { ledger, reading, record, work } = arrival;
  for (;;) {
    work.seen ??= { after: ledger.journal.head.seq, notes: look(arrival, policy, builder) };
    const notes = await work.seen.notes;
    if (notes.sighting.position.base !== "astray") return notes;
    if (!(await parentLandedSince(reading, record.payload, work.seen.after))) return notes;
    work.seen = undefined;
  }
}

/** Whatever can be refused without the remote is refused before it is contacted. */
export const admitProposal: Admit<"proposal"> = async (arrival) => {
  const { record, reading, config } = arrival;
  const { repository, request_id, author } = record.payload;
  const authority = await authorityFor(arrival, repository, author === undefined ? "builder" : "relay", "propose");
  const builder = builderOf(authority, record)?.name ?? record.signer;
  const history = await historyOf(reading, record.payload);
  const earlier = history?.proposal.builder === builder ? history.proposals : [];
  assertMet([judgeClaim(authority, await gatherClaim(reading, earlier, record))]);

  if (history && earlier.length === 0) {
    throw new GateError(
      "request_taken",
      `The request id ${request_id} belongs to ${history.proposal.builder}.`,
      "Choose another: gate propose --id ID",
    );
  }
  if (history) assertOpen(history);
  const twin = await promotedAs(reading, record.payload);
  if (twin) assertMet([alreadyPromoted(record.payload, `was promoted as ${twin}`)]);
  if (history) assertAtRest(history);
  else await assertRoom(arrival, builder);
  const invalid = invalidPolicy(config, repository);
  if (invalid) assertMet([invalid]);

  const notes = await notesOn(arrival, authority.policy, builder);
  const dossier = await gatherDossier(reading, earlier, { ...record, ...notes });
  assertMet(admissionOf(authority, dossier));
  const isRepeat = dossier.twins.some((other) => other.builder === builder && other.payload.author === author);
  return { notes: isRepeat ? { ...notes, repeat: true } : notes };
};
