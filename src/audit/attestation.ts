import { createPrivateKey, sign } from "node:crypto";
import { buffer } from "node:stream/consumers";
import { readAs } from "../change/objects.ts";
import type { Oid } from "../change/types.ts";
import { sha256 } from "../digest.ts";
import { GateError } from "../errors.ts";
import { readGateKeys, readGatePrivateKey } from "../home/gate-keys.ts";
import type { Blobs } from "../journal/blobs.ts";
import { type Entry, ofKind } from "../journal/entries.ts";
import { topic } from "../journal/filing.ts";
import type { Ledger } from "../ledger/ledger.ts";
import type { PrivateJwk } from "../records/signer.ts";
import { thumbprint } from "../records/signer.ts";
import type { Intent } from "../records/statements.ts";
import { verifyStatement } from "../records/verify.ts";
import type { Envelope } from "../views/audit.ts";
import type { GateInfo } from "../views/gate.ts";
import { keysAt } from "../views/gate-keys.ts";
import { excusedIn, isOverridden } from "./decision.ts";
import { type Past, readerBefore } from "./past.ts";

const PAYLOAD_TYPE = "application/vnd.in-toto+json";

interface Promotion {
  intent: Entry<"intent">;
  receipt: Entry<"receipt">;
}

/** Only a commit that the target pointed to was tested whole. The database's word for that is not enough. */
async function promotionTo(past: Past, gate: GateInfo, repository: string, commit: Oid): Promise<Promotion> {
  const reader = readerBefore(past, past.head.seq + 1);
  const receipts = ofKind(await reader.topics([topic.commit(repository, commit)]), "receipt");
  const receipt = receipts.find(({ payload }) => payload.to === commit && payload.repository === repository);
  if (!receipt) {
    const tip = receipts.at(-1)?.payload.to;
    const remedy = tip
      ? `It landed as part of ${tip}. Ask about that.`
      : "Ask about a commit that the target pointed to.";
    throw new GateError("not_promoted", `The gate never moved the target of ${repository} to ${commit}.`, remedy);
  }
  const intents = ofKind(await reader.topics([topic.intentsFrom(repository, receipt.payload.from)]), "intent");
  const intent = intents.find(({ id }) => id === receipt.payload.intent);
  const isSigned = ({ kind, jws, seq }: Entry<"intent" | "receipt">): Promise<unknown> =>
    verifyStatement(kind, jws, gate.id, keysAt(gate.keys.promoter, seq));
  if (intent && (await isSigned(intent)) && (await isSigned(receipt))) return { intent, receipt };
  const remedy = "An operator exports the journal and runs: gate audit verify";
  throw new GateError("not_promoted", `No key of the promoter's stands behind the promotion to ${commit}.`, remedy);
}

/** No SLSA level is claimed: those rest on the forge, and an agent's review is not SLSA's two-party review. */
function propertiesOf({ changes, excused }: Intent): string[] {
  const allMet = (kind: string): boolean => changes.every(({ conditions }) => conditions.some((c) => c.kind === kind));
  const isClean = excused.length === 0 && changes.every((change) => excusedIn(change).length === 0);
  return [
    "SLSA_SOURCE_LEVEL_0",
    "ORG_SOURCE_GATED",
    ...(allMet("check") && isClean ? ["ORG_SOURCE_CHECKS_PASSED"] : []),
    ...(allMet("review") ? ["ORG_SOURCE_REVIEWED"] : []),
    ...(allMet("approval") ? ["ORG_SOURCE_APPROVED_BY_PERSON"] : []),
  ];
}

/** Some verifiers, cosign among them, match a subject only by SHA-256. This is that of `git cat-file commit`. */
async function contentDigest(packs: Blobs, { pack, to }: Intent): Promise<string> {
  const [{ openPack }, bytes] = await Promise.all([import("../packs/open.ts"), buffer(packs.read(pack))]);
  return sha256(await readAs(await openPack(bytes), to, "commit"));
}

function statementOn(gate: string, remote: string, { intent, receipt }: Promotion, content: string): object {
  const { repository, target_ref, from, to, policy, changes } = intent.payload;
  const [verifier, overridden] = [`urn:promotion-gate:${gate}`, changes.some(isOverridden)];
  return {
    _type: "https://in-toto.io/Statement/v1",
    subject: [
      {
        name: repository,
        digest: { gitCommit: to, sha256: content },
        annotations: { sourceRefs: [target_ref], previous: from },
      },
    ],
    predicateType: "https://slsa.dev/verification_summary/v1",
    predicate: {
      verifier: { id: verifier },
      timeVerified: intent.at,
      resourceUri: `git+${remote}`,
      policy: { uri: `${verifier}:policy:${repository}`, digest: { sha256: policy } },
      inputAttestations: [intent, receipt].map(({ kind, id, jws }) => ({
        uri: `${verifier}:${kind}:${id}`,
        digest: { sha256: sha256(jws) },
      })),
      verificationResult: overridden ? "FAILED" : "PASSED",
      verifiedLevels: overridden ? ["FAILED"] : propertiesOf(intent.payload),
    },
  };
}

/** What DSSE signs starts with its own name and has spaces, so it can never pass for a JWS by the same key. */
function enveloped(statement: object, jwk: PrivateJwk): Envelope {
  const payload = Buffer.from(JSON.stringify(statement));
  const prefix = Buffer.from(`DSSEv1 ${PAYLOAD_TYPE.length} ${PAYLOAD_TYPE} ${payload.length} `);
  const signature = sign(null, Buffer.concat([prefix, payload]), createPrivateKey({ key: { ...jwk }, format: "jwk" }));
  return {
    payloadType: PAYLOAD_TYPE,
    payload: payload.toString("base64"),
    signatures: [{ keyid: thumbprint(jwk), sig: signature.toString("base64") }],
  };
}

/** An in-toto statement of the one promotion that moved the target to `commit`. It says nothing of earlier history. */
export async function attestationOf(
  { id, home, journal, packs }: Ledger,
  { repository, remote, commit }: { repository: string; remote: string; commit: Oid },
): Promise<Envelope> {
  const promotion = await promotionTo(journal, { id, keys: readGateKeys(home.dir) }, repository, commit);
  const statement = statementOn(id, remote, promotion, await contentDigest(packs, promotion.intent.payload));
  return enveloped(statement, readGatePrivateKey(home.dir, "api"));
}
