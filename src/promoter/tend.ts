import { setTimeout as sleep } from "node:timers/promises";
import { messageOf } from "../errors.ts";
import type { Term } from "../journal/leadership.ts";
import type { Promoter } from "./context.ts";
import { Steward } from "./steward.ts";

const RETRY_MS = 1000;

export interface Post {
  standby: Omit<Promoter, "term">;
  repository: string;
  stopping: AbortSignal;
  /** Called once there is nothing more to do for now. */
  onRest(): void;
}

/** Passes over the repository, woken by the journal, with polling as a net. Nothing is carried over from another term. */
async function lead({ standby, repository, stopping, onRest }: Post, term: Term): Promise<void> {
  const { journal, mirrors, log } = standby;
  let steward: Steward | undefined;
  while (!stopping.aborted && term.isHeld()) {
    const { count } = journal.pulse;
    try {
      if (!steward) await standby.witness.keep(journal).catch(() => {});
      steward ??= new Steward({ ...standby, term }, repository, await mirrors.of(repository));
      await steward.pass();
    } catch (error) {
      log.error({ repository, error: messageOf(error) }, "the promoter cannot work");
      await sleep(RETRY_MS);
    }
    onRest();
    await journal.pulse.after(count, (steward?.dueAt ?? 0) - Date.now(), stopping);
  }
}

/** Waits to lead. It fetches the target once meanwhile, so that taking over does not begin with a whole clone. */
async function standBy({ standby, repository, stopping, onRest }: Post): Promise<void> {
  const { journal, leadership, mirrors, configs } = standby;
  const policy = configs.last.policies.get(repository);
  if (policy) mirrors.fetch(repository, policy, []).catch(() => {});
  onRest();
  while (!stopping.aborted && !leadership.isHeld()) await journal.pulse.after(journal.pulse.count, Infinity, stopping);
}

/** Each repository has a loop of its own, so a slow remote delays no other. */
export async function tend(post: Post): Promise<void> {
  while (!post.stopping.aborted) {
    const { term } = post.standby.leadership;
    await (term ? lead(post, term) : standBy(post));
  }
}
