import { mayApprove } from "../decide/case.ts";
import { unmet } from "../decide/conditions.ts";
import { GateError } from "../errors.ts";
import type { Config } from "../home/home.ts";
import { noSuchRequest } from "../intake/arrival.ts";
import type { RequestFile } from "../ledger/board.ts";
import type { RequestKey } from "../ledger/history.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { type Situation, troubleOf } from "../ledger/situation.ts";
import { policyDigest } from "../policy/digest.ts";
import type { Identity } from "../policy/identity.ts";
import { mayRead } from "../policy/keyring.ts";
import type { Unmet } from "../views/status.ts";

/** Who is reading, and under which files. Every read goes through the rules here. */
export interface Viewer {
  ledger: Ledger;
  config: Config;
  identity: Identity;
}

/** A repository's situation, with what keeps the promoter from it. */
export interface Scene extends Situation {
  troubles: Unmet[];
}

/** The promoter reads the same files within this time, if it reads the same files at all. */
const DRIFT_MS = 5000;

async function driftOf({ configs }: Ledger, { repository, authority, invalid }: Situation): Promise<Unmet | undefined> {
  const [keys, policy] = [await configs.lastBy("promoter"), await configs.lastBy("promoter", repository)];
  const differs = [
    keys?.digest !== authority.keyring.digest && "keys/",
    policy?.digest !== policyDigest(authority.policy) && `policy/${repository}.yaml`,
  ].filter(Boolean);
  const since = Math.max(configs.changedAt, ...[keys, policy].map((entry) => (entry ? Date.parse(entry.at) : 0)));
  if (invalid || differs.length === 0 || Date.now() - since < DRIFT_MS) return undefined;
  const reason = `This API's ${differs.join(" and ")} is not what the promoter last read, and the promoter's decides.`;
  return unmet(
    "gate.promoter",
    "config_invalid",
    reason,
    "An operator checks that the promoter is running, and gives every process the same files.",
  );
}

async function sceneOf({ ledger, config }: Omit<Viewer, "identity">, repository: string): Promise<Scene | undefined> {
  const reader = ledger.journal.reading();
  const situation = await ledger.situations.of(reader, config, repository);
  if (!situation) return undefined;
  const [trouble, drift] = [await troubleOf(reader, repository), await driftOf(ledger, situation)];
  const troubles = [trouble && unmet("gate.promoter", trouble.code, trouble.reason, trouble.remedy), drift];
  return { ...situation, troubles: troubles.filter((each) => each !== undefined) };
}

export const readsAll = ({ identity }: Viewer, { authority }: Situation): boolean =>
  mayRead(authority.policy, identity);

/** A code owner whom the policy does not name may still read the requests that touch their paths. */
export const readsRequest = (viewer: Viewer, situation: Situation, { dossier }: RequestFile): boolean =>
  readsAll(viewer, situation) || mayApprove(situation.authority, dossier.sighting.owners, viewer.identity);

/** Every repository, whether or not the viewer may read it. */
export async function allScenes(viewer: Omit<Viewer, "identity">): Promise<Scene[]> {
  const names = [...viewer.config.policies.keys(), ...viewer.config.invalid.keys()].sort();
  return (await Promise.all(names.map((name) => sceneOf(viewer, name)))).filter((scene) => scene !== undefined);
}

/** What the viewer may not read is not found, like what does not exist. */
export async function viewRepository(viewer: Viewer, repository: string): Promise<Scene> {
  const scene = await sceneOf(viewer, repository);
  if (scene && readsAll(viewer, scene)) return scene;
  const message = `There is no repository ${repository} that ${viewer.identity.name} may read.`;
  throw new GateError("not_found", message, "Check the name. An operator grants reading in the policy, under readers.");
}

export async function viewRequest(viewer: Viewer, key: RequestKey): Promise<{ scene: Scene; file: RequestFile }> {
  const scene = await sceneOf(viewer, key.repository);
  const file = scene && (await viewer.ledger.board.find(key));
  if (scene && file && readsRequest(viewer, scene, file)) return { scene, file };
  throw noSuchRequest(key);
}
