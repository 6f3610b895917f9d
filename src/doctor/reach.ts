import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { Clone } from "../git/clone.ts";
import { placeOf, remotesOf } from "../git/clone-remotes.ts";
import type { Home } from "../home/home.ts";
import { usualKeyFile } from "../home/private-key-place.ts";
import type { Identity } from "../policy/identity.ts";
import { some } from "../text.ts";
import { controllingPaths, enclosingFolders, isClosed, may, secretFolders } from "./files.ts";
import { failed, ok, unknown, type Verdict } from "./finding.ts";

/** Whoever edits the home controls the gate. These checks ask whether an agent, or the API, could. */

const advisory = (why: string): Verdict =>
  failed(
    `${why} The gate is advisory: an agent could rewrite its policy or take its push credential.`,
    "Run the gate under an account of its own, or on another machine, with a home that only that account can write.",
  );

/** A reviewer's model runs in a sandbox that hides the home. A builder has the run of its account. */
export const isBuildingAgent = ({ kind, roles }: Pick<Identity, "kind" | "roles">): boolean =>
  kind === "agent" && roles.includes("builder");

const ownerOf = (path: string): number | undefined => (existsSync(path) ? statSync(path).uid : undefined);

/** Run with an agent's key, this process stands in for that agent. */
export function checkReachAs(agent: string, dir: string): Verdict {
  if (!isClosed(dir) && !existsSync(dir)) return unknown(`There is no ${dir}.`, "Name the gate's home with --home DIR");
  const writable = [...enclosingFolders(dir), ...controllingPaths(dir)].some((path) => may("W_OK", path));
  // The secrets have known names, so a folder that can be entered need not be listed.
  if (writable || secretFolders(dir).some((path) => may("R_OK", path) || may("X_OK", path)))
    return advisory(
      `This account holds the key of ${agent}, and can ${writable ? "write the home" : "read its secrets"}.`,
    );
  return ok(`This account holds the key of ${agent}, and can neither write the home nor read its secrets.`);
}

async function governingRepository(home: Home): Promise<string | undefined> {
  const clone = await Clone.at(home.dir);
  const places = new Set((clone ? await remotesOf(clone) : []).map(({ url }) => placeOf(url)));
  return [...home.current().policies].find(([, { remote }]) => places.has(placeOf(remote)))?.[0];
}

/** From an operator's account, reach can be found but never ruled out. */
export async function checkReach(home: Home): Promise<Verdict> {
  const governed = await governingRepository(home);
  if (governed) return advisory(`The home is inside a clone of ${governed}, which agents change.`);
  const owners = [0, ...[home.dir, ...secretFolders(home.dir)].map(ownerOf)];
  const sharing = home.current().keyring.identities.filter((identity) => {
    const holder = ownerOf(usualKeyFile(identity.name, home.settings.id));
    return isBuildingAgent(identity) && holder !== undefined && owners.includes(holder);
  });
  if (sharing.length > 0)
    return advisory(`The gate's own account holds the private key of ${some(sharing.map(({ name }) => name))}.`);
  return unknown(
    "Which accounts agents run under cannot be seen from here. If one is the gate's, the gate is advisory.",
    "If agents run on this machine, run gate doctor --home DIR from each one's account, with its GATE_KEY.",
  );
}

export function checkPromoterApart(dir: string): Verdict {
  const [api, promoter] = secretFolders(dir).map(ownerOf);
  const apart =
    "Start each with gate serve --only, under an account of its own. The API's must own nothing but secrets/api.";
  if (api === undefined || promoter === undefined)
    return unknown("This home shows only one side's secrets, so the other side's account is not known.", apart);
  const owned = [join(dir, "secrets", "promoter"), ...controllingPaths(dir)].filter((path) => ownerOf(path) === api);
  if (api !== 0 && owned.length === 0)
    return ok("The API's account owns no policy, key file or secret of the promoter's.");
  return unknown(
    "The account that owns the API's secrets has the run of the home. Unless containers part the two, whoever breaks into the API can push.",
    apart,
  );
}
