import { join } from "node:path";
import { onTestFinished } from "vitest";
import { keyOf, setStage, startGate } from "../../dist/cli/demo/stage.js";
import { waitFor } from "../../src/client/wait.ts";
import { subjectOf } from "../../src/records/subject.ts";
import { scratch } from "../support/scratch.ts";
import { Shell } from "./shell.ts";

/** The demo's gate and cast, each at a shell of their own. */
export async function openOffice() {
  const stage = await setStage(scratch());
  const gate = startGate(stage);
  onTestFinished(gate.stop);
  await gate.ready;
  const { dir, url, shop, as } = stage;
  const request = (request_id) => ({ repository: "shop", request_id });
  const shell = (name) => new Shell(dir, { env: { GATE_URL: url, GATE_KEY: keyOf(stage, name) } });

  return {
    ...stage,
    shell,
    status: (id) => as.dana.status(request(id)),
    detail: (id) => as.dana.detail(request(id)),
    settled: (id) => waitFor(as.dana, request(id), 30),

    clone(name) {
      shell(name).git("clone", "shop.git", name);
      return shell(name).with({ cwd: join(dir, name) });
    },

    /** Proposes as alex, with no clone. A known id makes the next revision. */
    async propose(id, files, { title = "A change", parent, ...fields } = {}) {
      const [source_ref, base_commit] = [`refs/heads/agents/alex/${id}`, await shop.tip()];
      const candidate_commit = await shop.commit(source_ref, parent ?? base_commit, "A change", files);
      const subject = { ...request(id), base_commit, candidate_commit, target_ref: "refs/heads/main" };
      await as.alex.post("proposal", { ...subject, source_ref, title, ...fields });
      return subject;
    },

    /** Passes a change's check and review. */
    async satisfy(subject, findings = []) {
      await as.ci.post("evidence", {
        repository: "shop",
        commit: subject.candidate_commit,
        check: "unit",
        result: "passed",
      });
      await as["review-bot"].post("verdict", {
        ...subjectOf(subject),
        review: "correctness",
        verdict: "approved",
        findings,
      });
      return subject;
    },
  };
}
