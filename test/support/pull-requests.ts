import { createHmac } from "node:crypto";
import { eventually } from "./processes.ts";
import { POLICY, REPOSITORY } from "./world.ts";

export const WEBHOOK_SECRET = "a secret of the forge";

/** Noor opens pull requests. Ada and Bo are agents, who propose from their lanes. */
export const RELAYING = { builders: { ...POLICY.builders, noor: { pull_requests: true } }, forge: { relay: "relay" } };

/** Gives a world that has not started its relay, and gives Noor and Ada their logins. */
export function enrolRelay(world) {
  world.enrol("relay", { kind: "service", roles: ["relay"] });
  world.write("secrets/api/relay.jwk", world.keys.relay);
  world.write(`secrets/api/${REPOSITORY}.webhook-secret`, `${WEBHOOK_SECRET}\n`);
  for (const name of ["noor", "ada"]) world.enrol(name, { logins: [name] });
}

export const webhookUrlOf = (world, repository = REPOSITORY) => `${world.url}/v1/repositories/${repository}/webhook`;

export function sendWebhook(world, { secret = WEBHOOK_SECRET, body = "{}", repository } = {}) {
  const signature = `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
  return fetch(webhookUrlOf(world, repository), {
    method: "POST",
    body,
    headers: { "x-hub-signature-256": signature },
  });
}

/** Waits for the relay to propose `head` as request `id`, and returns it as a change for the world's acts. */
export async function relayed(world, id, head) {
  const look = () => world.status({ subject: { repository: REPOSITORY, request_id: id } }).catch(() => ({}));
  await eventually(
    async () => (await look()).candidate_commit === head,
    () => `${head} was not relayed as ${id}`,
  );
  const { repository, request_id, base_commit, candidate_commit, target_ref, builder } = await look();
  return {
    id,
    by: builder,
    candidate: head,
    subject: { repository, request_id, base_commit, candidate_commit, target_ref },
  };
}

/** Claims the queue's next run as a runner, and passes it. Returns its commit. */
export async function passQueue(world) {
  const { commit } = await eventually(() => world.as("ci").claim({ wait: 1 }));
  await world.attest(commit);
  return commit;
}
