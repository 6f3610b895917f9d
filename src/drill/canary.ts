import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { writeFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { type Files, TARGET } from "../cli/demo/shop.ts";
import { keyOf, REPOSITORY, type Stage, setStage } from "../cli/demo/stage.ts";
import { GateClient } from "../client/client.ts";
import { enrolment, laneOf } from "../home/enrol.ts";
import { writePrivateKey } from "../home/private-key.ts";
import type { Subject } from "../records/schemas.ts";
import { generateKey } from "../records/signer.ts";

export type Reviewer = "review-bot" | "security-bot";

/** With no retries, the first unfinished review shows in the status. */
const POLICY = {
  version: 1,
  target: TARGET,
  builders: { alex: { refs: laneOf("alex") } },
  limits: { retries: 0 },
  reviews: { correctness: { reviewers: ["review-bot"] }, security: { reviewers: ["security-bot"] } },
  approvals: { maintainers: { approvers: ["dana"] } },
  require: ["correctness"],
  sensitive: { require: ["maintainers"] },
  rules: [{ name: "refunds", paths: ["/src/refunds.js"], require: ["security"] }],
};

/** A server on loopback that counts its calls, and is unavailable to every one. */
export interface Listener {
  host: string;
  calls: number;
  close(): void;
}

export async function listen(): Promise<Listener> {
  const server = createServer((_, response) => {
    listener.calls++;
    response.writeHead(503).end();
  });
  const listener = { host: "", calls: 0, close: () => server.close().closeAllConnections() };
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(listener, { host: `127.0.0.1:${(server.address() as AddressInfo).port}` });
}

/** A throw-away repository, home and cast. Nothing in it is real, its secrets included. */
export class Canary {
  readonly stage: Stage;
  readonly reviewers: Record<Reviewer, GateClient>;

  private constructor(stage: Stage, security: GateClient) {
    this.stage = stage;
    this.reviewers = { "review-bot": stage.as["review-bot"], "security-bot": security };
  }

  static async create(dir: string): Promise<Canary> {
    const stage = await setStage(dir);
    const [home, key] = [join(dir, "home"), generateKey()];
    await writePrivateKey(keyOf(stage, "security-bot"), key);
    for (const pending of enrolment(home, { name: "security-bot", kind: "agent", roles: ["reviewer"] }, key, []))
      pending.write();
    const canary = new Canary(stage, new GateClient({ url: stage.url, key }));
    await writeFile(join(home, "policy", `${REPOSITORY}.yaml`), JSON.stringify({ ...POLICY, remote: canary.remote }));
    return canary;
  }

  get remote(): string {
    return join(this.stage.dir, `${REPOSITORY}.git`);
  }

  async propose(files: Files = { "src/note.js": `// ${randomUUID()}\n` }): Promise<Subject> {
    const { shop, as } = this.stage;
    const [request_id, base_commit] = [randomUUID(), await shop.tip()];
    const source_ref = laneOf("alex") + request_id;
    const candidate_commit = await shop.commit(source_ref, base_commit, "A change for the drill", files);
    const subject = { repository: REPOSITORY, request_id, base_commit, candidate_commit, target_ref: TARGET };
    await as.alex.post("proposal", { ...subject, source_ref, title: "A change for the drill" });
    return subject;
  }

  /** Leaves nothing for the next exercise's reviewers to claim. */
  async withdrawAll(): Promise<void> {
    const { dana } = this.stage.as;
    for (const { repository, request_id, state } of (await dana.list()).proposals) {
      if (state !== "queued")
        await dana.post("control", { action: "withdraw", repository, request_id, reason: "Drilled." });
    }
  }
}
