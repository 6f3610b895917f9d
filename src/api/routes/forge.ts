import * as z from "zod";
import { GateError } from "../../errors.ts";
import { isSignedWith } from "../../forge/webhook.ts";
import { webhookSecretOf } from "../../home/credentials.ts";
import { LIMITS } from "../../limits.ts";
import { prompt } from "../../relay/prompts.ts";
import { openRoute, type Route, segment } from "../route.ts";

export const forgeRoutes: Route[] = [
  openRoute(
    {
      method: "post",
      path: "/v1/repositories/{repository}/webhook",
      summary: "Prompt the gate to read a repository's pull requests again. The body is verified, and never read",
      input: z.object({ repository: segment }),
      body: { type: "application/json", limit: LIMITS.recordBytes },
      statuses: { 204: "X-Hub-Signature-256 is right." },
    },
    async ({ api: { ledger }, input: { repository }, request, response, body }) => {
      const hasForge = ledger.configs.last.policies.get(repository)?.forge;
      const secret = hasForge && (await webhookSecretOf(ledger.home.dir, repository));
      const sent = await body();
      // One answer for every fault, so that it gives away no repository's name.
      if (!secret || !isSignedWith(secret, sent, request.get("x-hub-signature-256"))) {
        const remedy = "Give the webhook the secret in secrets/api/REPOSITORY.webhook-secret, and the policy a forge.";
        throw new GateError("bad_signature", "This webhook is not signed with the repository's secret.", remedy);
      }
      await prompt(ledger, repository);
      response.status(204).end();
    },
  ),
];
