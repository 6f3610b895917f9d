import { knownTip } from "../ledger/situation.ts";
import { isListed } from "../policy/keyring.ts";
import { builderRuleOf } from "../policy/naming.ts";
import type { Me, RepositoryView } from "../views/gate.ts";
import { allScenes, readsAll, type Scene, type Viewer } from "./viewer.ts";

async function repositoryView(
  { ledger, identity }: Viewer,
  { repository, authority: { policy }, holds, troubles }: Scene,
): Promise<RepositoryView> {
  return {
    name: repository,
    remote: ledger.mirrors.remote(repository, policy).url,
    target_ref: policy.target,
    landing: policy.landing,
    tip: (await knownTip(ledger.journal.reading(), repository)) ?? null,
    holds: [...holds, ...troubles].map(({ code, reason, remedy }) => ({ code, reason, remedy })),
    lane: builderRuleOf(policy, identity.name)?.refs ?? null,
    reviews: Object.entries(policy.reviews).flatMap(([name, { reviewers }]) =>
      isListed(reviewers, identity) ? name : [],
    ),
    checks: Object.entries(policy.checks).map(([name, { run, reports }]) => ({ name, run, reports })),
  };
}

export async function describeViewer(viewer: Viewer): Promise<Me> {
  const { name, kind, roles } = viewer.identity;
  const scenes = (await allScenes(viewer)).filter((scene) => readsAll(viewer, scene));
  return { name, kind, roles, repositories: await Promise.all(scenes.map((scene) => repositoryView(viewer, scene))) };
}
