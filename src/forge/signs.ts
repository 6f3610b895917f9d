import { randomUUID } from "node:crypto";
import type { Oid } from "../change/types.ts";
import type { State } from "../views/status.ts";
import type { Forge } from "./connect.ts";

/** The gate's sign on a commit: a check run where an App can make one, and otherwise a status. */

export interface Checklist {
  state: State;
  /** Plain text. */
  headline: string;
  /** Markdown. */
  summary: string;
}

/** What must be remembered of a sign, to change it or to find it again. */
export interface Sign {
  commit: Oid;
  mark: string;
  /** The check run, while it can be changed. */
  run?: number;
}

const STATUS_LENGTH = 140;

/** Only a change that has landed is green, so that no rule on the forge can take the sign for leave to merge. */
const LOOKS = {
  waiting: { status: "pending", run: { status: "in_progress" } },
  queued: { status: "pending", run: { status: "in_progress" } },
  blocked: { status: "failure", run: { status: "completed", conclusion: "failure" } },
  withdrawn: { status: "error", run: { status: "completed", conclusion: "cancelled" } },
  promoted: { status: "success", run: { status: "completed", conclusion: "success" } },
} as const;

const NAME = "promotion-gate";

export const newSign = (commit: Oid): Sign => ({ commit, mark: randomUUID() });

async function showStatus(
  { octokit, repo }: Forge,
  { commit }: Sign,
  { state, headline }: Checklist,
  inDoubt: boolean,
): Promise<void> {
  const description = headline.length > STATUS_LENGTH ? `${headline.slice(0, STATUS_LENGTH - 3)}...` : headline;
  if (inDoubt) {
    const { data } = await octokit.rest.repos.getCombinedStatusForRef({ ...repo, ref: commit, per_page: 100 });
    if (data.statuses?.some((each) => each.context === NAME && each.description === description)) return;
  }
  await octokit.rest.repos.createCommitStatus({
    ...repo,
    sha: commit,
    context: NAME,
    state: LOOKS[state].status,
    description,
  });
}

async function findRun(
  { octokit, repo, app }: Forge,
  { commit, mark }: Sign,
): Promise<{ id: number; status: string } | undefined> {
  const { data } = await octokit.rest.checks.listForRef({
    ...repo,
    ref: commit,
    check_name: NAME,
    app_id: app,
    filter: "all",
    per_page: 100,
  });
  return data.check_runs.find(({ external_id }) => external_id === mark);
}

/** GitHub does not reopen a run that has completed, so a change that is no longer blocked gets a new one. */
async function showRun(
  forge: Forge,
  sign: Sign,
  { state, headline, summary }: Checklist,
  inDoubt: boolean,
): Promise<Sign> {
  const { octokit, repo } = forge;
  const fields = { ...repo, ...LOOKS[state].run, output: { title: headline, summary } };
  // After a failure only the forge's word counts: the run that was noted may be gone, or be an earlier App's.
  const run = inDoubt ? await findRun(forge, sign) : { id: sign.run, status: "in_progress" };
  const check_run_id = run?.status === "completed" && fields.status !== "completed" ? undefined : run?.id;
  const { data } = check_run_id
    ? await octokit.rest.checks.update({ ...fields, check_run_id })
    : await octokit.rest.checks.create({ ...fields, name: NAME, head_sha: sign.commit, external_id: sign.mark });
  return fields.status === "completed" ? newSign(sign.commit) : { ...sign, run: data.id };
}

/** Shows a checklist, and returns the sign to pass next time. `inDoubt` says that the last attempt may have been made. */
export async function show(forge: Forge, sign: Sign, checklist: Checklist, inDoubt: boolean): Promise<Sign> {
  if (forge.app) return showRun(forge, sign, checklist, inDoubt);
  await showStatus(forge, sign, checklist, inDoubt);
  return sign;
}
