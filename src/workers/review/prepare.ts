import { type Commits, changeIn } from "../../client/change.ts";
import { Objects } from "../../git/objects.ts";
import type { Git } from "../../git/run.ts";
import { type Packet, type PacketFacts, packetOf } from "../../review/packet.ts";
import type { Desk } from "./desk.ts";

export interface Material {
  /** A repository that holds both commits. */
  source: Git;
  commits: Commits;
  facts: Omit<PacketFacts, "change" | "hasSnapshot">;
}

async function readChange({ source, commits }: Material): Promise<PacketFacts["change"]> {
  const objects = new Objects(source);
  try {
    return await changeIn(objects, commits);
  } finally {
    objects.close();
  }
}

/** Puts the candidate's files on the desk, and makes the packet that goes with them. */
export async function prepare(desk: Desk, material: Material, signal: AbortSignal): Promise<Packet> {
  const [change, shown] = [readChange(material), desk.show(material.source, material.commits.candidate_commit, signal)];
  // The desk must be at rest before a failure lets it go to another review.
  await Promise.allSettled([change, shown]);
  await shown;
  return packetOf({ ...material.facts, change: await change, hasSnapshot: true });
}
