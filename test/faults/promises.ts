import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { decode, ofKind } from "../../src/journal/entries.ts";
import { MAIN } from "../support/repo.ts";
import { isFlawed, ownFile, passes } from "./code.ts";

const linesOf = (text) => text.split("\n").filter(Boolean);

async function auditsOf({ world, repositories }) {
  const [out, trust] = [join(world.dir, "export"), join(world.dir, "trust.json")];
  rmSync(out, { recursive: true, force: true });
  writeFileSync(trust, JSON.stringify(await world.as("maya").gate()));
  const exported = await world.gate(["audit", "export", "--out", out], { as: "maya" });
  if (exported.code !== 0) return [exported];
  return Promise.all(
    repositories.map(({ name, remote }) =>
      world.gate(["audit", "verify", out, "--trust", trust, "--repo", remote.dir, "--repository", name]),
    ),
  );
}

async function targetOf({ world }, { name, remote, first }) {
  const tips = linesOf(remote.git(["reflog", "--format=%H", MAIN]));
  return {
    name,
    tips: tips.map((commit) => ({ commit, paths: remote.paths(commit) })),
    paths: remote.paths(),
    commits: linesOf(remote.git(["rev-list", "--first-parent", `${first}..${MAIN}`])),
    line: (await world.as("maya").queue(name)).line,
  };
}

/** What a run has left in the database and on the remotes, beside what its clients remember. */
export async function aftermathOf(site, { acknowledged, passed, changes }) {
  const { world, repositories, api, promoter } = site;
  const stateOf = async ({ id, mustLand, subject }) => ({ id, mustLand, ...(await world.status({ subject })) });
  return {
    acknowledged,
    passed,
    requests: await Promise.all(changes.map(stateOf)),
    targets: await Promise.all(repositories.map((repository) => targetOf(site, repository))),
    entries: (await world.sql((db) => db("journal").orderBy("seq").pluck("line"))).map(decode),
    audits: await auditsOf(site),
    crashes: [...api.crashes, ...promoter.crashes],
  };
}

export const landingsIn = (entries) =>
  ofKind(entries, "receipt").flatMap(({ payload: { repository, intent, changes } }) =>
    changes.map((change) => ({ ...change, repository, intent })),
  );

const isAgainst = ({ request_id, candidate_commit }, { payload }) =>
  payload?.request_id === request_id &&
  (payload.action === "withdraw" ||
    (payload.verdict === "changes_requested" && payload.candidate_commit === candidate_commit));

/** Each promise, as a function that lists what breaks it. */
const PROMISES = {
  "no acknowledged record is lost"({ acknowledged, entries }) {
    const kept = new Set(entries.map(({ id }) => id));
    return [...acknowledged].filter((id) => !kept.has(id));
  },

  "each change landed at most once": ({ entries, targets }) =>
    targets.flatMap(({ name, commits, paths }) => {
      const landings = landingsIn(entries).filter(({ repository }) => repository === name);
      const files = landings.map(({ request_id }) => ownFile(request_id));
      return [
        ...files.filter((file, i) => files.indexOf(file) !== i || !paths.includes(file)),
        ...commits.filter((commit) => !landings.some((landing) => landing.commit === commit)),
      ];
    }),

  "nothing that was withdrawn or objected to before its intent landed": ({ entries }) =>
    landingsIn(entries).filter((landing) => {
      const decided = entries.findIndex(({ id }) => id === landing.intent);
      return entries.slice(0, decided).some((entry) => isAgainst(landing, entry));
    }),

  "every tip passed its checks": ({ targets, passed }) =>
    targets
      .flatMap(({ tips }) => tips)
      .filter(({ commit, paths }) => !passed.has(commit) || !passes(paths) || isFlawed(paths))
      .map(({ commit }) => commit),

  "no bypass was journaled": ({ entries }) =>
    ofKind(entries, "move").flatMap(({ payload }) => (payload.move === "adopted" ? [] : payload)),

  "the queue drained": ({ targets, requests }) => [
    ...targets.flatMap(({ line }) => line),
    ...requests.filter(({ state, mustLand }) =>
      mustLand ? state !== "promoted" : state === "waiting" || state === "queued",
    ),
  ],

  "the audit verifies": ({ audits }) => audits.filter(({ code }) => code !== 0),

  "no process died of itself": ({ crashes }) => crashes,
};

/** The promises that were broken, each with what broke it. */
export const brokenPromises = (aftermath) =>
  Object.fromEntries(
    Object.entries(PROMISES)
      .map(([promise, breaches]) => [promise, breaches(aftermath)])
      .filter(([, found]) => found.length > 0),
  );
