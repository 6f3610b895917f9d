import type { Oid } from "../change/types.ts";
import { messageOf } from "../errors.ts";
import { LIMITS } from "../limits.ts";
import { lineTo } from "./http-line.ts";
import type { Order } from "./line.ts";
import { lastTip, type Mirror, rememberTip } from "./mirror.ts";
import { quarantined, TOO_LARGE } from "./quarantine.ts";
import { type Access, wordsOf } from "./remote.ts";

/** The fault is in the objects asked for, not in the network or this machine. */
const BAD_OBJECTS = new RegExp(
  [
    TOO_LARGE,
    "fsck error|Not all child objects|invalid (blob|tree|commit|tag)|expected type|is a \\w+, not a",
    "did not receive expected object|did not send all necessary|repository corruption|Failed to traverse",
    "maximum allowed tree depth",
  ].join("|"),
);

/** The remote would not serve an id: its ref has moved on, or the remote cannot read the object. */
export const isNotOffered = (error: unknown): boolean => /not our ref|unadvertised object/.test(messageOf(error));

async function download(mirror: Mirror, access: Access, order: Order, maxBytes: number): Promise<void> {
  const line = await lineTo(mirror, access);
  await quarantined(mirror, maxBytes, (options) => line.download(order, options));
}

/** The target is taken as it is. Honest old history often fails fsck, and refusing it would protect nothing. */
export async function downloadTarget(mirror: Mirror, access: Access, tip: Oid): Promise<void> {
  const [have, held] = await Promise.all([lastTip(mirror), mirror.objects.info(tip)]);
  if (held && have === tip) return;
  if (!held) await download(mirror, access, { wants: [tip], have, fsck: false }, Infinity);
  if ((await mirror.objects.info(tip))?.type !== "commit") throw new Error("the target does not hold a commit");
  await rememberTip(mirror, tip);
}

/** Brings in whichever of `oids` the mirror lacks. Returns those that were refused, with the reasons. */
export async function downloadSources(
  mirror: Mirror,
  access: Access,
  { oids, tip, stillListed }: { oids: Oid[]; tip: Oid; stillListed(oid: Oid): Promise<boolean> },
): Promise<Map<Oid, string>> {
  const refused = new Map<Oid, string>();
  const inspect = () => Promise.all(oids.map((oid) => mirror.objects.info(oid)));

  // One bad object fails a whole pack, so halves are tried until it is alone.
  async function bring(wants: Oid[]): Promise<void> {
    try {
      await download(mirror, access, { wants, have: tip, fsck: true }, LIMITS.fetchBytes);
    } catch (error) {
      if (!BAD_OBJECTS.test(messageOf(error)) && !isNotOffered(error)) throw error;
      if (wants.length > 1) {
        await bring(wants.slice(0, wants.length >> 1));
        return bring(wants.slice(wants.length >> 1));
      }
      const culprit = wants[0] as Oid;
      if (isNotOffered(error) && !(await stillListed(culprit))) throw error;
      refused.set(culprit, wordsOf(access, messageOf(error)));
    }
  }

  let found = await inspect();
  if (found.includes(undefined)) {
    await bring(oids.filter((_, i) => !found[i]));
    found = await inspect();
  }
  for (const [i, oid] of oids.entries()) {
    const type = found[i]?.type;
    if (type === "commit" || refused.has(oid)) continue;
    if (!type) throw new Error(`it did not send ${oid}`);
    refused.set(oid, `${oid} is a ${type}, not a commit`);
  }
  return refused;
}
